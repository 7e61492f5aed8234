// The one configuration that every boosting family maps its parameters onto.
#pragma once

#include "objective/loss_config.h"
#include "sample/sample_config.h"
#include "split/tree_config.h"

namespace bocage {

enum class StepKind { histogram_tree, exact_tree, linear };

/// How ranks share the work: each holds its own rows, or all rows and its own features.
enum class Parallelism { data, feature };

/// DART: each round is fitted as if some earlier rounds were absent, and then shares their weight.
struct DropoutConfig {
  double rate = 0;  // the chance that a round is dropped; 0, without `at_least_one`, turns DART off
  double skip = 0;  // the chance that none is
  size_t max_dropped = 0;  // 0 for no limit
  bool at_least_one = false;
  bool by_weight = false;  // heavier rounds are likelier to be dropped
  bool by_tree = false;    // as in XGBoost, a round's trees are dropped and counted one by one
  /// With k dropped and learning rate r, the new round weighs 1 / (k + 1) for `lightgbm`,
  /// 1 / (k + r) for `tree` and 1 / (1 + r) for `forest`.
  enum class Normalization { lightgbm, tree, forest } normalization = Normalization::lightgbm;
};

/// Seeds of single kinds of draw, in place of the common one.
struct OwnSeeds {
  std::optional<u64> rows;
  std::optional<u64> features;
  std::optional<u64> thresholds;
  std::optional<u64> dropout;
};

struct BoostConfig {
  StepKind step = StepKind::histogram_tree;
  LossConfig loss;
  TreeConfig tree;  // the linear step uses its l1 and l2 alone
  SampleConfig sample;
  DropoutConfig dropout;
  double learning_rate = 0.1;
  bool first_order = false;         // choose splits on (gradient, weight), as GBDT does
  size_t trees_per_output = 1;      // fitted to the same gradients in a round, and averaged
  bool vector_leaves = false;       // each tree serves all outputs
  bool linear_leaves = false;       // each leaf is linear in the numbers that its path splits
  double slope_l2 = 0;              // the ridge penalty on their slopes
  bool needs_splits = false;        // a tree without a split adds nothing, as in LightGBM
  double leaf_cost = 0;             // for cost-complexity pruning, relative to the root's hessian
  bool records_loss = false;        // keep a LossCurve, if the loss allows
  std::vector<double> base_scores;  // raw; empty to let the loss choose
  Parallelism parallelism = Parallelism::data;
  bool average = false;            // a random forest: every round is fitted to the starting scores
  bool absent_is_missing = false;  // for the model; sparse tables must say the same
  u64 seed = 0;
  OwnSeeds seeds;
};

}  // namespace bocage
