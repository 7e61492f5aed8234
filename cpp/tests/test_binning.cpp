#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>

#include "base/ordering.h"
#include "base/random.h"
#include "data/find_bins.h"
#include "data/sort_keys.h"
#include "model/thresholds.h"

using namespace bocage;

namespace {

FeatureBins bins_of(const std::vector<double>& values, const BinningConfig& config) {
  const Table table = Table::of_rows(values, 1);
  return find_bins(Batches::of(table, {0}), config, solo())[0];
}

}  // namespace

TEST_CASE("the radix sort agrees with std::sort, also where keys differ only in their last bits") {
  RandomStream random(1);
  for (const double spread : {1e-9, 1.0, 1e200}) {
    std::vector<u64> keys{ordered_bits(-kInfinity)};
    for (int i = 0; i < 5000; ++i)
      keys.push_back(ordered_bits(1 + spread * (random.uniform() - 0.5)));
    std::vector<u64> expected = keys, spare(keys.size());
    std::sort(expected.begin(), expected.end());
    sort_keys(keys, spare);
    CHECK(keys == expected);
  }
}

TEST_CASE("a heavy value gets a bin of its own, and the others share the rest evenly") {
  RandomStream random(2);
  std::vector<double> values;
  for (int i = 0; i < 20'000; ++i) values.push_back(i % 2 ? 0 : random.uniform() - 0.3);
  const FeatureBins bins = bins_of(values, {.max_bins = 51});
  REQUIRE(bins.size() == 51);
  std::vector<int> rows(bins.size());
  for (const double value : values) ++rows[bins.bin_of(value)];
  CHECK(bins.common_bin == bins.bin_of(0));
  CHECK(rows[bins.common_bin] == 10'000);
  rows.erase(rows.begin() + bins.common_bin);
  CHECK(*std::max_element(rows.begin(), rows.end()) < 220);
}

TEST_CASE("a rare value is kept even if the sample misses it") {
  std::vector<double> values(50'000, 1);
  values[777] = 2;
  values[778] = kMissing;
  const FeatureBins bins = bins_of(values, {.sample_rows = 10});
  CHECK(bins.cuts == std::vector{1.5});
  CHECK(bins.has_missing);
}

TEST_CASE("256 bins still fit a byte when some values are missing") {
  std::vector<double> values{kMissing};
  for (int i = 0; i < 5000; ++i) values.push_back(i);
  CHECK(bins_of(values, {.max_bins = 256}).size() == 256);
}

TEST_CASE("a threshold parts its two values, and survives float32 whenever they do") {
  std::vector<double> values;
  for (const double size : {0.0, 1e-300, 1e-45, 1e-38, 0.1, 1.0, 1e9, double{FLT_MAX}, 0x1p128,
                            0x1p128 - 0x1p103, 1e300, kInfinity}) {
    for (const double value : {size, -size, size * (1 + 6e-8), -size * (1 + 6e-8)}) {
      values.insert(values.end(), {value, std::nextafter(value, 1), std::nextafter(value, -1)});
    }
  }
  for (const double below : values) {
    for (const double above : values) {
      if (below >= above) continue;
      for (const double t : {threshold_between(below, above), threshold_near(0.1, below, above)}) {
        REQUIRE((below <= t && t < above));
        REQUIRE(is_float32_edge(t) == (float(below) != float(above)));
        if (is_float32_edge(t)) REQUIRE(float(t) < float(std::nextafter(t, kInfinity)));
      }
    }
  }
}

TEST_CASE("columns of any shape keep to the limits on bins, and use the bins that they have") {
  RandomStream random(3);
  for (int trial = 0; trial < 400; ++trial) {
    const size_t max_bins = 2 + random.below(trial % 2 ? 8 : 300), fewest = 1 + random.below(4);
    const double tied = random.uniform(), spikes = 1 + random.below(400);
    const double lowest = trial % 3 ? 1 : -20;
    std::vector<double> values(1 + random.below(3000));
    for (double& value : values) {
      const double drawn = std::pow(random.uniform(), 1 + trial % 4) * spikes;
      value = lowest + (random.uniform() < tied ? std::floor(drawn) : double(float(drawn * 3)));
      value = float(random.below(500) == 0 ? (trial % 5 ? 1e30 : kInfinity) : value);
    }
    CAPTURE(trial);
    const FeatureBins bins = bins_of(values, {.max_bins = max_bins, .min_bin_rows = fewest});
    REQUIRE(bins.size() <= max_bins);
    std::vector<size_t> rows(bins.size());
    for (const double value : values) ++rows[bins.bin_of(value)];
    // Only the last bin of each sign, and that of zero, may be short.
    REQUIRE(std::count(rows.begin(), rows.end(), 0) == 0);
    REQUIRE(std::count_if(rows.begin(), rows.end(), [&](size_t n) { return n < fewest; }) <= 3);
    std::sort(values.begin(), values.end());
    const auto distinct = size_t(std::unique(values.begin(), values.end()) - values.begin());
    if (fewest == 1) REQUIRE(bins.size() == std::min(max_bins, distinct));
  }
}

TEST_CASE("zero and the sentinels at both ends get bins even if the sample misses them") {
  RandomStream random(4);
  std::vector<double> values(100'000);
  for (double& value : values) value = random.uniform() - 0.5;
  values[11] = -999;
  values[22] = 0;
  values[33] = 9999;
  const FeatureBins bins = bins_of(values, {.min_bin_rows = 3, .sample_rows = 2000});
  for (const double rare : {-999, 0, 9999}) {
    const auto shares_bin = [&](double value) { return bins.bin_of(value) == bins.bin_of(rare); };
    CHECK(std::count_if(values.begin(), values.end(), shares_bin) == 1);
  }
}
