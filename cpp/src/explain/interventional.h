// Exact Shapley values of an ensemble's raw scores, against a background population.
//
// The worth of a set of known features is the mean score of the background's rows, after each has
// been given the explained row's values for those features.
#pragma once

#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// Fills [row][feature][output], which must hold zeros. `background` has at least one row.
///
/// Features with the same entry in `players` are known together or not at all, and their value goes
/// to the feature that the entry names.
void interventional_values(const Ensemble& ensemble, const Table& table, const Table& background,
                           std::span<const u32> players, Range rounds, double* values);

}  // namespace bocage
