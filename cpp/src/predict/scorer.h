// What the three ways of sending rows down trees have in common.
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

}  // namespace bocage
