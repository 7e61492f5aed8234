#include <doctest/doctest.h>

#include "base/ordering.h"
#include "base/random.h"
#include "data/find_bins.h"
#include "data/sort_keys.h"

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
