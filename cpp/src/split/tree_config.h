// The settings that shape one tree.
#pragma once

#include "base/types.h"

namespace bocage {

enum class Growth { level_wise, leaf_wise, depth_first };

/// What a split must pay for and leave in each child.
struct Penalty {
  double l1 = 0;
  double l2 = 0;
  double min_gain = 0;
  double min_child_hessian = 0;
  i64 min_child_rows = 1;
  double max_step = 0;        // the largest |leaf value| before shrinkage; 0 for no limit
  double path_smoothing = 0;  // pulls a value towards its parent's, as this many rows would
};

struct CategoryConfig {
  size_t max_one_hot = 4;  // up to this many levels, one is split from the rest
  size_t max_set = 32;     // the most levels in a split's set
  double smoothing = 0;    // added to a level's hessian for ordering; rarer levels join no set
  double l2 = 0;           // added to Penalty::l2 for many-against-many splits
  i64 min_group_rows = 1;  // rows between one candidate set and the next
  /// As in XGBoost, levels without rows in the node stand at 0 in the order, and count towards
  /// `max_set`. So the sets of a many-valued feature get smaller deep in a tree.
  bool counts_absent = false;
};

struct TreeConfig {
  Growth growth = Growth::leaf_wise;
  size_t max_depth = 0;   // 0 for no limit
  size_t max_leaves = 0;  // 0 for no limit
  i64 min_split_rows = 2;
  bool prune = false;  // grow without regard to `min_gain`, then remove weak splits from below
  bool random_thresholds = false;  // try one threshold a feature
  Penalty penalty;
  CategoryConfig categories;

  // Each share is drawn from the features that the one before it kept.
  double features_per_tree = 1;
  double features_per_level = 1;
  double features_per_node = 1;
  /// As in XGBoost, counts are rounded down, and interaction constraints apply after the draw.
  bool rounds_shares_down = false;
  std::vector<double> feature_weights;  // positive chances in those draws; empty for equal ones
  /// As in scikit-learn: a node tries this many features, and the others if those offer no split at
  /// all. 0 for no limit.
  size_t max_features = 0;

  std::vector<i8> monotone;  // -1, 0 or 1 for each feature; empty for none
  /// A path may only use features of one group. Features in no group form a group together.
  std::vector<std::vector<u32>> interaction_groups;

  // Handicaps on the gain beyond `min_gain`, which only the histogram finder applies.
  std::vector<double> gain_factors;  // by feature; empty for none
  double monotone_penalty = 0;       // about the depth to which monotone features are held back

  bool samples_at_nodes() const {
    return features_per_level < 1 || features_per_node < 1 || max_features > 0;
  }

  bool has_handicaps() const { return !gain_factors.empty() || monotone_penalty > 0; }

  int direction(size_t feature) const { return monotone.empty() ? 0 : monotone[feature]; }
};

}  // namespace bocage
