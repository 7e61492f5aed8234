#include <doctest/doctest.h>

#include "base/random.h"
#include "split/categorical.h"

using namespace bocage;

namespace {

constexpr FixedScale kScale{1, 1, 20};

std::vector<Level> random_levels(size_t count, u64 seed) {
  RandomStream random(seed);
  std::vector<Level> levels;
  for (size_t code = 0; code < count; ++code) {
    const NodeSums sums{double(random.below(2'000'000)) - 1e6, 1000.0 + random.below(9000), 10};
    levels.push_back({kScale.fixed(sums), i32(code)});
  }
  return levels;
}

FixedSums total_of(std::span<const Level> levels) {
  FixedSums total;
  for (const Level& level : levels) total += level.sums;
  return total;
}

double gain_of(FixedSums left, FixedSums total) {
  const auto score = [](NodeSums sums) { return sums.gradient * sums.gradient / sums.hessian; };
  return score(kScale.real(left)) + score(kScale.real(total - left)) - score(kScale.real(total));
}

Split search(std::span<const Level> levels) {
  const TreeConfig config;
  OpenNode node;
  node.sums = kScale.real(total_of(levels));
  Split best;
  CategorySearch().improve(best, NodeScan(config, kScale, node), config, node, 0, levels.size(),
                           levels);
  return best;
}

}  // namespace

TEST_CASE("the set of categories is the best of all subsets") {
  for (u64 seed = 0; seed < 10; ++seed) {
    const std::vector<Level> levels = random_levels(9, seed);
    double best = 0;
    for (unsigned subset = 1; subset < 256; ++subset) {
      FixedSums left;
      for (size_t i = 0; i < 8; ++i) left += subset >> i & 1 ? levels[i].sums : FixedSums{};
      best = std::max(best, gain_of(left, total_of(levels)));
    }
    CHECK(search(levels).gain == doctest::Approx(best));
  }
}

TEST_CASE("among thousands of levels, the set is the best run from an end of their full order") {
  for (u64 seed = 0; seed < 10; ++seed) {
    std::vector<Level> levels = random_levels(3000, seed);
    const Split split = search(levels);
    const FixedSums total = total_of(levels);
    FixedSums chosen;
    for (const i32 code : split.categories) chosen += levels[code].sums;

    const auto ratio = [](const Level& level) {
      return double(level.sums.gradient) / kScale.real(level.sums).hessian;
    };
    std::sort(levels.begin(), levels.end(), [&](auto& a, auto& b) { return ratio(a) < ratio(b); });
    double best = 0;
    for (size_t length = 1; length <= CategoryConfig().max_set; ++length) {
      best = std::max({best, gain_of(total_of(std::span(levels).first(length)), total),
                       gain_of(total_of(std::span(levels).last(length)), total)});
    }
    CHECK(gain_of(chosen, total) == doctest::Approx(best));
  }
}
