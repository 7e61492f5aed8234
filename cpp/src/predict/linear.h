// The linear terms of a raw score.
#pragma once

#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// Adds coefficient * value, feature by feature, to [output][row - rows.begin].
void add_linear_terms(const Ensemble& ensemble, const Table& table, Range rows,
                      Planes<double> scores);

}  // namespace bocage
