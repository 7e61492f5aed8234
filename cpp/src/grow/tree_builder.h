// Writes the grower's decisions into a Tree.
#pragma once

#include "model/tree.h"
#include "split/gain.h"

namespace bocage {

class TreeBuilder {
 public:
  /// `contexts`, if given, ends up with an entry for each leaf.
  explicit TreeBuilder(std::vector<LeafContext>* contexts) : contexts_(contexts) {}

  /// Reopens a finished tree to prune it. Its leaf values become 0.
  explicit TreeBuilder(Tree grown)
      : tree_(std::move(grown)), node_values_(tree_.size()), contexts_(nullptr) {}

  /// Adds a leaf and returns its node.
  i32 add_leaf(NodeSums sums, double value, const LeafContext& context);

  /// Turns a leaf into a split, whose children are the next two leaves to be added.
  void split(i32 node, const Split& split);

  /// Keeps these splits alone, parents first, and numbers their children in that order.
  /// Returns the former number of each node.
  std::vector<i32> keep_only(std::span<const i32> splits);

  /// Removes, from below, the splits that gain less than `min_gain`.
  void prune(double min_gain);

  /// Minimal cost-complexity pruning: keeps the smallest subtree that maximises its splits' gains
  /// less `leaf_cost` for each. Returns the former number of each node.
  std::vector<i32> prune_by_cost(double leaf_cost);

  /// Numbers the leaves and hands the tree over.
  Tree finish();

 private:
  void add_category_set(size_t node, std::span<const i32> categories);

  Tree tree_;
  std::vector<double> node_values_;
  std::vector<LeafContext>* contexts_;  // by node until `finish`
};

}  // namespace bocage
