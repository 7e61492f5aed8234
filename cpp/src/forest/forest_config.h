// The one configuration behind random forests, extra trees and bagged trees.
#pragma once

#include <numeric>

#include "split/tree_config.h"

namespace bocage::forest {

enum class Impurity { gini, entropy, squared_error, poisson, absolute_error };

/// Which rows a tree is grown on.
struct BagConfig {
  size_t draws = 0;
  bool with_replacement = true;
  std::vector<double> odds;  // of each row in a draw with replacement; empty when equal
  u64 seed = 0;              // of the whole forest
};

struct ForestConfig {
  Impurity impurity = Impurity::squared_error;
  std::vector<u32> classes;      // how many each target has; empty for regression
  bool balance_classes = false;  // give every class the same weight within each bag
  BagConfig bag;

  size_t tree_features = 1;  // drawn once for a tree
  bool tree_features_with_replacement = false;
  size_t node_features = 1;  // drawn from those at each node
  size_t max_bins = 0;       // 0 to keep every distinct value

  /// Forests read its limits on depth, leaves and rows, `random_thresholds` and `monotone`.
  TreeConfig tree;

  // Each of these is relative to the weight of the tree's bag.
  double min_leaf_weight = 0;
  double min_decrease = 0;  // in impurity, for a split to be made
  double leaf_cost = 0;     // in impurity, for cost-complexity pruning

  bool is_classifier() const { return !classes.empty(); }

  /// The numbers in a leaf: one for each target, or for each class of each target.
  size_t outputs(size_t targets) const {
    return is_classifier() ? std::accumulate(classes.begin(), classes.end(), size_t{0}) : targets;
  }
};

}  // namespace bocage::forest
