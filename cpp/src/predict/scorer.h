// What the ways of sending rows down trees have in common.
#pragma once

#include "model/ensemble.h"

namespace bocage {

/// One thread's tool for one table. Every scorer finds the leaves that Tree::find_leaf finds, and
/// adds a row's leaves in the order of the trees, so all of them give the same bits.
class Scorer {
 public:
  virtual ~Scorer() = default;

  /// Adds to [output][row - rows.begin].
  virtual void add_trees(Range rows, Range trees, Planes<double> scores) = 0;

  /// Writes node numbers to [row - rows.begin][tree - trees.begin].
  virtual void find_leaves(Range rows, Range trees, Planes<i32> leaves) = 0;
};

inline void add_leaf(const Tree& tree, size_t node, Planes<double> scores, size_t row) {
  size_t output = tree.first_output;
  for (const double value : tree.leaf_values(node)) scores[output++][row] += tree.weight * value;
}

}  // namespace bocage
