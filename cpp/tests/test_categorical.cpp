#include <doctest/doctest.h>

#include "base/random.h"
#include "split/categorical.h"

using namespace bocage;

namespace {

constexpr FixedScale kScale{1, 1, 20};

struct Level {
  FixedSums sums;
  i32 code;
};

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
  Levels listed;
  listed.restart(levels.size());
  for (const Level& level : levels) listed.push_back(level.sums, level.code);
  Split best;
  CategorySearch().improve(best, NodeScan(config, kScale, node), config, node, 0, levels.size(),
                           listed);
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

TEST_CASE("no subset of the levels gains more than their bound") {
  size_t tight = 0;
  for (u64 seed = 0; seed < 300; ++seed) {
    std::vector<Level> levels = random_levels(2 + seed % 8, seed);
    if (seed % 5 == 0) levels[seed % levels.size()].sums = {};
    if (seed % 7 == 0) levels[0].sums = kScale.fixed({40, 0, 3});
    if (seed % 11 == 0) levels[1].sums.gradient += 90'000'000;
    TreeConfig config;
    config.penalty.l2 = std::array{0.0, 1.0, 5000.0}[seed % 3];
    config.penalty.l1 = seed % 13 == 0 ? 1000 : 0;
    const double extra_l2 = seed % 2 * 800.0;
    OpenNode node;
    node.sums = kScale.real(total_of(levels));
    const NodeScan scan(config, kScale, node), for_sets = scan.with_extra_l2(extra_l2);

    double best = -kInfinity;
    for (unsigned subset = 1; subset < 1u << levels.size(); ++subset) {
      FixedSums left;
      for (size_t i = 0; i < levels.size(); ++i)
        left += subset >> i & 1 ? levels[i].sums : FixedSums{};
      if (for_sets.fits(left)) best = std::max(best, for_sets.gain(left, 0));
    }
    Buffer<i64> gradients(levels.size()), hessians(levels.size());
    for (size_t i = 0; i < levels.size(); ++i) {
      const FixedSums running = total_of(std::span(levels).first(i + 1));
      gradients[i] = running.gradient;
      hessians[i] = running.hessian_rows;
    }
    const double bound =
        bound_on_sets({gradients.data(), hessians.data(), levels.size()}, scan, extra_l2);
    CHECK(bound >= best);
    tight += bound < 2 * best;
  }
  CHECK(tight > 150);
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
