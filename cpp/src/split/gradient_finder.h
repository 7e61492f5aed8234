// A split finder as the boosting loop uses it: one tree after another on the same rows.
#pragma once

#include "model/tree.h"
#include "split/split_finder.h"
#include "stats/row_gradients.h"

namespace bocage {

class GradientFinder : public SplitFinder {
 public:
  /// Begins a tree and returns its root's sums. `features` flags those that the tree may use, and
  /// is empty when it may use all.
  virtual NodeSums start(const RowGradients& gradients, std::span<const u8> features) = 0;

  /// Ends the tree: writes the leaf (its row of `tree.values`) of every row, sampled or not.
  /// After pruning or trial splits, `tree` has fewer nodes than were applied, and other ids.
  virtual void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) = 0;
};

}  // namespace bocage
