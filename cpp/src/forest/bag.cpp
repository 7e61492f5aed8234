#include "forest/bag.h"

#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "forest/bisect.h"
#include "grow/feature_choice.h"

namespace bocage::forest {
namespace {

/// Picks lie below twice `things`. Those that name no thing are not counted as draws.
template <class Pick>
std::vector<u32> count_draws(size_t things, size_t draws, const Pick& pick) {
  std::vector<u32> counts(things);
  for (size_t made = 0, tried = 0; made < draws; ++tried) {
    const size_t thing = pick();
    const bool is_valid = thing < things;
    counts[is_valid ? thing : thing - things] += is_valid;  // a branch would be mispredicted
    made += is_valid;
    if (tried % (1 << 18) == 0) check_interrupt();
  }
  return counts;
}

std::vector<u32> draw_uniformly(size_t things, size_t draws, bool with_replacement, u64 key) {
  RandomStream random(key);
  if (with_replacement) {
    // Scaling a draw to the number of rows would deal new bags whenever a row is appended. With
    // rejection the bags, and so the forest, change little until that number passes a power of two.
    const u64 mask = std::bit_ceil(things) - 1;
    return count_draws(things, draws, [&] { return random.bits() & mask; });
  }
  const auto any_of = [&](size_t count) { return size_t(random.uniform() * double(count)); };
  // Each thing is taken with the chance (still wanted) / (still to come).
  std::vector<u32> counts(things);
  for (size_t thing = 0; thing < things; ++thing) {
    counts[thing] = any_of(things - thing) < draws;
    draws -= counts[thing];
  }
  return counts;
}

}  // namespace

BagSampler::BagSampler(const BagConfig& config, size_t rows)
    : config_(config), rows_(rows), cumulative_odds_(config.odds.size()) {
  std::partial_sum(config.odds.begin(), config.odds.end(), cumulative_odds_.begin());
}

std::vector<u32> BagSampler::counts(size_t tree) const {
  const u64 rows_key = tree_key(config_, tree, Draw::rows);
  if (cumulative_odds_.empty()) {
    return draw_uniformly(rows_, config_.draws, config_.with_replacement, rows_key);
  }
  RandomStream random(rows_key);
  return count_draws(rows_, config_.draws, [&] {
    return last_at_most(0, rows_ - 1, random.uniform() * cumulative_odds_.back(),
                        [&](size_t row) { return cumulative_odds_[row - 1]; });
  });
}

std::vector<u32> features_of_tree(const ForestConfig& config, size_t features, size_t tree) {
  const u64 key = tree_key(config.bag, tree, Draw::features);
  size_t distinct = config.tree_features;
  if (config.tree_features_with_replacement) {
    // A tree gains nothing from a repeated feature, so replacement only makes its sample smaller.
    distinct =
        features - size_t(std::ranges::count(draw_uniformly(features, distinct, true, ~key), 0u));
  }
  std::vector<u32> drawn(features);
  std::iota(drawn.begin(), drawn.end(), 0);
  keep_random_features(drawn, distinct, key);
  std::sort(drawn.begin(), drawn.end());
  return drawn;
}

}  // namespace bocage::forest
