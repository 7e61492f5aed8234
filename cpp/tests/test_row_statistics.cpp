#include <doctest/doctest.h>

#include <cmath>

#include "base/math.h"
#include "base/random.h"
#include "metric/score_sort.h"
#include "stats/exact_sum.h"
#include "stats/order_statistics.h"
#include "thread_ranks.h"

using namespace bocage;

namespace {

/// Smooth, of every magnitude, mostly tied, or packed into a few neighbouring doubles.
std::vector<double> draw_values(size_t count, int kind) {
  RandomStream random(derive_key(count, kind));
  std::vector<double> values(count);
  for (double& value : values) {
    const double u = random.uniform() - 0.5;
    if (kind == 0) value = u;
    if (kind == 1) value = std::ldexp(u, int(random.below(2000)) - 1000);
    if (kind == 2) value = std::round(1.5 * u);
    if (kind == 3) value = 1.7e9 + 1e-4 * u;
  }
  return values;
}

double sum_of(std::span<const double> values, Collective& ranks = solo()) {
  return sum_rows(ranks, values.size(), [&](size_t row) { return values[row]; });
}

/// Four ranks' rows, of which the second has none.
Range uneven_share(size_t rows, size_t rank) {
  const size_t cuts[] = {0, rows / 7, rows / 7, rows / 2, rows};
  return {cuts[rank], cuts[rank + 1]};
}

double quantile_by_sorting(std::vector<std::pair<double, double>> rows, double level) {
  std::sort(rows.begin(), rows.end());
  double total = 0, below = 0;
  for (const auto& row : rows) total += row.second;
  for (const auto& [value, weight] : rows) {
    if ((below += weight) >= level * total) return value;
  }
  return kMissing;
}

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

TEST_CASE("an exact sum loses nothing to cancellation, and keeps infinities") {
  CHECK(sum_of(std::vector{1e15, 0.25, -1e15}) == 0.25);
  CHECK(sum_of(std::vector<double>(100'000, 0.1)) == 10'000);
  CHECK(sum_of(std::vector{1e308, 1e308, -1e308}) == 1e308);
  CHECK(sum_of(std::vector{5e-324, 5e-324}) == 1e-323);
  CHECK(sum_of({}) == 0);
  CHECK(sum_of(std::vector{1.0, -kInfinity}) == -kInfinity);
  CHECK(std::isnan(sum_of(std::vector{kInfinity, -kInfinity})));
}

TEST_CASE("an exact sum has the same bits in any order, on any threads and ranks") {
  for (int kind = 0; kind < 4; ++kind) {
    std::vector<double> values = draw_values(60'000, kind);
    const double expected = sum_of(values);
    std::sort(values.begin(), values.end(), [](double a, double b) { return fabs(a) < fabs(b); });
    ExactSum one_by_one;
    for (const double& value : values) one_by_one.add({&value, 1});
    CHECK(one_by_one.value() == expected);
    with_threads(7, [&] { CHECK(sum_of(values) == expected); });
    run_ranks(4, [&](Collective& ranks) {
      const Range own = uneven_share(values.size(), ranks.rank());
      CHECK(sum_of({values.data() + own.begin, own.size()}, ranks) == expected);
    });
  }
}

TEST_CASE("group quantiles equal those found by sorting, on any threads and ranks") {
  for (int trial = 0; trial < 24; ++trial) {
    const size_t rows = trial < 16 ? 1 + 37 * trial : 20'000, groups = trial % 3 == 0 ? 1 : 13;
    const double level = trial % 5 == 0 ? 0.5 : trial / 24.5;
    const std::vector<double> values = draw_values(rows, trial % 4);
    RandomStream random(trial);
    std::vector<u32> group(rows);
    std::vector<u8> sampled(rows);
    std::vector<double> weights;
    std::vector<std::vector<std::pair<double, double>>> members(groups);
    for (size_t row = 0; row < rows; ++row) {
      group[row] = random.below(u32(std::max<size_t>(groups - 1, 1)));  // the last stays empty
      sampled[row] = random.below(5) > 0;
      if (trial % 8 >= 4) weights.push_back(0.25 * (1 + random.below(40)));
      const double weight = weights.empty() ? 1 : weights.back();
      if (sampled[row]) members[group[row]].emplace_back(values[row], weight);
    }
    std::vector<double> expected;
    for (const auto& own : members) expected.push_back(quantile_by_sorting(own, level));

    const auto check = [&](Range own, Collective& ranks) {
      const auto part = [&](const auto& all) {
        return all.empty() ? std::span(all) : std::span(all).subspan(own.begin, own.size());
      };
      const std::vector<double> found =
          group_quantiles({own.size(), part(values).data()}, {own.size(), part(weights), ranks},
                          {groups, part(group), part(sampled)}, level, ranks);
      CHECK(std::equal(found.begin(), found.end(), expected.begin(), expected.end(), same));
    };
    with_threads(1 + trial % 7, [&] { check({0, rows}, solo()); });
    run_ranks(4, [&](Collective& ranks) { check(uneven_share(rows, ranks.rank()), ranks); });
  }
}

TEST_CASE("scored rows are sorted, and none is lost") {
  for (const size_t count : {0, 1, 30, 40'000}) {
    for (int kind = 0; kind < 4; ++kind) {
      const std::vector<double> values = draw_values(count, kind);
      std::vector<ScoredRow> rows(count), spare(count);
      for (size_t i = 0; i < count; ++i) rows[i] = {math::order_key(values[i]), i64(i)};
      with_threads(3, [&] { sort_by_key(rows, spare); });
      std::vector<bool> seen(count);
      bool ordered = true;
      for (size_t i = 0; i < count; ++i) {
        seen[rows[i].weight] = true;
        ordered &= i == 0 || values[rows[i - 1].weight] <= values[rows[i].weight];
      }
      CHECK(ordered);
      CHECK(size_t(std::count(seen.begin(), seen.end(), true)) == count);
    }
  }
}
