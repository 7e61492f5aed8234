// Exact Shapley values of an ensemble's raw scores.
//
// The worth of a set of known features is the mean score when the row decides the splits on those
// features, and every other split sends it both ways in the shares of the training cover. A linear
// term counts as 0 while its feature is not known.
#pragma once

#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// The worth of knowing nothing, for each output.
std::vector<double> expected_scores(const Ensemble& ensemble, Range rounds);

/// The features that can have a value other than 0, in ascending order.
std::vector<u32> used_features(const Ensemble& ensemble);

/// Fills [row][feature][output], which must hold zeros. With `only_used`, the middle axis runs over
/// `used_features`.
void shap_values(const Ensemble& ensemble, const Table& table, Range rounds, double* values,
                 bool only_used = false);

/// Fills [row][feature][feature][output], which must hold zeros. Each side of the diagonal gets
/// half of a pair's interaction index, and the diagonal what is left of the Shapley value.
void shap_interactions(const Ensemble& ensemble, const Table& table, Range rounds, double* values);

}  // namespace bocage
