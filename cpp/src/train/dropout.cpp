#include "train/dropout.h"

#include "base/random.h"

namespace bocage {
namespace {

constexpr u64 kDropoutStream = 3;

std::vector<size_t> draw_rounds(const DropoutConfig& config, const Ensemble& model, u64 seed) {
  const size_t rounds = model.rounds();
  RandomStream random(derive_key(seed, kDropoutStream, rounds));
  if (rounds == 0 || random.uniform() < config.skip) return {};

  const auto weight = [&](size_t round) {
    return config.by_weight ? model.trees[round * model.trees_per_round].weight : 1;
  };
  double total_weight = 0;
  for (size_t round = 0; round < rounds; ++round) total_weight += weight(round);
  const size_t most = config.max_dropped > 0 ? config.max_dropped : rounds;
  const double expected = std::min(config.rate * double(rounds), double(most));

  std::vector<size_t> dropped;
  for (size_t round = 0; round < rounds && dropped.size() < most; ++round) {
    if (random.uniform() * total_weight < expected * weight(round)) dropped.push_back(round);
  }
  if (dropped.empty() && config.at_least_one) {
    size_t round = 0;
    for (double left = random.uniform() * total_weight; round + 1 < rounds; ++round) {
      if ((left -= weight(round)) < 0) break;
    }
    dropped.push_back(round);
  }
  return dropped;
}

}  // namespace

Dropout draw_dropout(const DropoutConfig& config, const Ensemble& model, double learning_rate,
                     u64 seed) {
  if (config.rate == 0 && !config.at_least_one) return {};
  const std::vector<size_t> rounds = draw_rounds(config, model, seed);
  if (rounds.empty()) return {};

  using enum DropoutConfig::Normalization;
  const double dropped = config.normalization == forest ? 1 : double(rounds.size());
  Dropout dropout;
  dropout.new_weight = 1 / (dropped + (config.normalization == lightgbm ? 1 : learning_rate));
  dropout.kept_share = dropped * dropout.new_weight;
  for (const size_t round : rounds) {
    for (size_t i = 0; i < model.trees_per_round; ++i) {
      dropout.trees.push_back(round * model.trees_per_round + i);
    }
  }
  return dropout;
}

}  // namespace bocage
