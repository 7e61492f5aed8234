// Interventional Shapley values of trees with linear leaves, one pair of rows at a time.
//
// As in tree_interventions.h, a mix of a row x and a background row r reaches a leaf if it takes
// certain features from x and certain others from r. Such a condition with a constant worth is a
// game whose values are known, and a linear leaf is a sum of them:
//
//   * the leaf's function, with every feature that the path leaves open taken from r;
//   * for each open feature, slope * (x - r), on the further condition that it is taken from x.
//
// If an open feature is missing in one of the two rows, the function holds only on the condition
// that it is taken from the other, and the leaf's constant holds otherwise.
#pragma once

#include "explain/tree_interventions.h"

namespace bocage {

/// `weights` reach as far as the features on a path and in a leaf together. The other arguments
/// are those of `interventional_values`, whose linear trees are added to `values`.
void add_linear_leaf_shares(const Ensemble& ensemble, const Table& table, const Table& background,
                            std::span<const u32> players, Range rounds, const PairWeights& weights,
                            double* values);

}  // namespace bocage
