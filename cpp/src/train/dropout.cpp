#include "train/dropout.h"

#include "base/random.h"

namespace bocage {
namespace {

constexpr u64 kDropoutStream = 3;

/// Which groups of neighbouring trees to drop.
std::vector<size_t> draw_groups(const DropoutConfig& config, const Ensemble& model,
                                size_t group_size, u64 seed) {
  const size_t groups = model.trees.size() / group_size;
  RandomStream random(derive_key(seed, kDropoutStream, model.rounds()));
  if (groups == 0 || random.uniform() < config.skip) return {};

  const auto weight = [&](size_t group) {
    return config.by_weight ? model.trees[group * group_size].weight : 1;
  };
  double total_weight = 0;
  for (size_t group = 0; group < groups; ++group) total_weight += weight(group);
  const size_t most = config.max_dropped > 0 ? config.max_dropped : groups;
  const double expected = std::min(config.rate * double(groups), double(most));

  std::vector<size_t> dropped;
  for (size_t group = 0; group < groups && dropped.size() < most; ++group) {
    if (random.uniform() * total_weight < expected * weight(group)) dropped.push_back(group);
  }
  if (dropped.empty() && config.at_least_one) {
    size_t group = 0;
    for (double left = random.uniform() * total_weight; group + 1 < groups; ++group) {
      if ((left -= weight(group)) < 0) break;
    }
    dropped.push_back(group);
  }
  return dropped;
}

}  // namespace

Dropout draw_dropout(const DropoutConfig& config, const Ensemble& model, double learning_rate,
                     u64 seed) {
  if (config.rate == 0 && !config.at_least_one) return {};
  const size_t group_size = config.by_tree ? 1 : model.trees_per_round;
  const std::vector<size_t> groups = draw_groups(config, model, group_size, seed);
  if (groups.empty()) return {};

  using enum DropoutConfig::Normalization;
  const double dropped = config.normalization == forest ? 1 : double(groups.size());
  Dropout dropout;
  dropout.new_weight = 1 / (dropped + (config.normalization == lightgbm ? 1 : learning_rate));
  dropout.kept_share = dropped * dropout.new_weight;
  for (const size_t group : groups) {
    for (size_t i = 0; i < group_size; ++i) dropout.trees.push_back(group * group_size + i);
  }
  return dropout;
}

}  // namespace bocage
