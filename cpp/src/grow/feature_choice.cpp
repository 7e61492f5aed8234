#include "grow/feature_choice.h"

#include <numeric>

#include "base/math.h"
#include "base/random.h"

namespace bocage {
namespace {

enum Draw { kForTree = 100, kForLevel, kForNode };

/// Each feature waits for an exponential time at the rate of its weight, and the earliest are kept
/// (Efraimidis and Spirakis 2006).
void keep_by_weight(std::vector<u32>& features, size_t kept, std::span<const double> weights,
                    u64 key) {
  RandomStream random(key);
  std::vector<std::pair<double, u32>> waits;
  for (const u32 feature : features) {
    waits.emplace_back(-math::log(1 - random.uniform()) / weights[feature], feature);
  }
  std::sort(waits.begin(), waits.end());
  features.resize(std::min(std::max<size_t>(kept, 1), features.size()));
  for (size_t i = 0; i < features.size(); ++i) features[i] = waits[i].second;
}

/// Keeps as many of `features` as are `share` of `whole`.
void keep_share(const TreeConfig& config, std::vector<u32>& features, double share, size_t whole,
                u64 key) {
  if (share >= 1) return;
  // XGBoost multiplies in float32, where 0.53 * 100 falls short of 53 but 0.29 * 100 reaches 29.
  const size_t kept = config.rounds_shares_down ? size_t(float(share) * float(whole))
                                                : size_t(share * double(whole) + 0.5);
  if (config.feature_weights.empty()) return keep_random_features(features, kept, key);
  keep_by_weight(features, kept, config.feature_weights, key);
}

}  // namespace

void keep_random_features(std::vector<u32>& features, size_t kept, u64 key) {
  const size_t count = features.size();
  kept = std::min(std::max<size_t>(kept, 1), count);
  RandomStream random(key);
  for (size_t i = 0; i < kept; ++i) {
    std::swap(features[i], features[i + random.below(u32(count - i))]);
  }
  features.resize(kept);
}

std::vector<u8> draw_tree_features(const TreeConfig& config, std::span<const u8> splittable,
                                   u64 key) {
  if (config.features_per_tree >= 1) return {splittable.begin(), splittable.end()};
  std::vector<u32> features;
  for (u32 feature = 0; feature < splittable.size(); ++feature) {
    if (splittable[feature]) features.push_back(feature);
  }
  keep_share(config, features, config.features_per_tree, features.size(),
             derive_key(key, kForTree));
  std::vector<u8> flags(splittable.size());
  for (const u32 feature : features) flags[feature] = 1;
  return flags;
}

FeatureChoice::FeatureChoice(const TreeConfig& config, size_t feature_count,
                             std::span<const u8> tree_features, u64 key)
    : config_(config),
      feature_count_(feature_count),
      tree_features_(tree_features),
      key_(key),
      groups_(config.interaction_groups) {
  if (groups_.empty()) return;
  std::vector<u8> named(feature_count);
  for (const auto& group : groups_) {
    for (const u32 feature : group) named[feature] = 1;
  }
  groups_.emplace_back();
  for (u32 feature = 0; feature < feature_count; ++feature) {
    if (!named[feature]) groups_.back().push_back(feature);
  }
  open_groups_.emplace_back(groups_.size());
  std::iota(open_groups_[0].begin(), open_groups_[0].end(), 0);
}

void FeatureChoice::restrict(std::span<OpenNode> nodes) {
  if (groups_.empty() && !config_.samples_at_nodes()) {
    for (OpenNode& node : nodes) node.allowed = tree_features_;
    return;
  }
  flags_.assign(nodes.size() * feature_count_, 0);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const std::span<u8> flags(flags_.data() + i * feature_count_, feature_count_);
    restrict_one(nodes[i], flags);
    nodes[i].allowed = flags;
  }
}

void FeatureChoice::restrict_one(const OpenNode& node, std::span<u8> flags) {
  pool_.clear();
  for (u32 feature = 0; feature < feature_count_; ++feature) {
    if (tree_features_.empty() || tree_features_[feature]) pool_.push_back(feature);
  }
  keep_share(config_, pool_, config_.features_per_level, pool_.size(),
             derive_key(key_, kForLevel, node.depth));
  const auto draw_for_node = [&, whole = pool_.size()] {
    keep_share(config_, pool_, config_.features_per_node, whole, derive_key(~node.key, kForNode));
  };
  if (config_.rounds_shares_down) draw_for_node();
  if (!groups_.empty()) {
    for (const u32 group : open_groups_[node.id]) {
      for (const u32 feature : groups_[group]) flags[feature] = 1;
    }
    std::erase_if(pool_, [&](u32 feature) { return !flags[feature]; });
    std::fill(flags.begin(), flags.end(), 0);
  }
  if (!config_.rounds_shares_down) draw_for_node();
  if (config_.max_features > 0 && !node.is_repeat) {
    keep_random_features(pool_, config_.max_features, derive_key(~node.key, kForNode));
  }
  for (const u32 feature : pool_) flags[feature] = 1;
}

void FeatureChoice::record_split(i32 node, i32 left_child, i32 feature) {
  if (groups_.empty()) return;
  std::vector<u32> open = std::move(open_groups_[node]);
  std::erase_if(open, [&](u32 group) {
    return std::count(groups_[group].begin(), groups_[group].end(), u32(feature)) == 0;
  });
  open_groups_.resize(size_t(left_child) + 2, open);
}

}  // namespace bocage
