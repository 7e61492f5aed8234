// Which features a node may split on: column sampling and interaction constraints.
#pragma once

#include "split/split.h"
#include "split/tree_config.h"

namespace bocage {

/// Keeps `kept` of `features` at random, and at least one.
void keep_random_features(std::vector<u32>& features, size_t kept, u64 key);

/// Flags for the features of one tree; empty when it may use all. Only those that are `splittable`
/// are drawn, so that constant columns use up no part of a sample.
std::vector<u8> draw_tree_features(const TreeConfig& config, std::span<const u8> splittable,
                                   u64 key);

class FeatureChoice {
 public:
  FeatureChoice(const TreeConfig& config, size_t feature_count, std::span<const u8> tree_features,
                u64 key);

  /// Points each node's `allowed` at flags that last until the next call.
  void restrict(std::span<OpenNode> nodes);

  /// Narrows the interaction groups for the children of `node`.
  void record_split(i32 node, i32 left_child, i32 feature);

 private:
  void restrict_one(const OpenNode& node, std::span<u8> flags);

  const TreeConfig& config_;
  size_t feature_count_;
  std::span<const u8> tree_features_;
  u64 key_;
  std::vector<std::vector<u32>> groups_;       // the user's, and then the features in none
  std::vector<std::vector<u32>> open_groups_;  // by node: those that hold its whole path
  std::vector<u8> flags_;
  std::vector<u32> pool_;
};

}  // namespace bocage
