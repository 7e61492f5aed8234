// The linear terms of a raw score.
#pragma once

#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// A missing value counts as 0, and a feature that the model ignores stays ignored when infinite.
inline double linear_term(double coefficient, double value) {
  return value == value && coefficient != 0 ? coefficient * value : 0;
}

/// Adds coefficient * value, feature by feature, to [output][row - rows.begin].
void add_linear_terms(const Ensemble& ensemble, const Table& table, Range rows,
                      Planes<double> scores);

/// The same for one row that has a value for every feature.
void add_linear_terms(const Ensemble& ensemble, const double* row, double* scores);

}  // namespace bocage
