#include "data/distinct_values.h"

#include <cmath>

#include "data/float64_detail.h"

namespace bocage {
namespace {

/// Joining a run this much lighter than a bin hardly moves a cut.
constexpr size_t kLightRunsPerBin = 4;

}  // namespace

void DistinctValues::insert(double value, i64 count) {
  const auto place = size_t(std::lower_bound(values.begin(), values.end(), value) - values.begin());
  if (place < size() && values[place] == value) return;
  values.insert(values.begin() + place, value);
  below.insert(below.begin() + place, i64{below[place]});
  for (size_t i = place + 1; i < below.size(); ++i) below[i] += count;
}

void DistinctValues::join_float32_runs(size_t max_bins) {
  std::vector<Range> runs = float32_runs(values);
  if (has_float64_detail(values, runs)) {
    if (max_bins == 0 || size() <= max_bins) return;
    const i64 light = rows() / i64(kLightRunsPerBin * max_bins);
    std::erase_if(runs, [&](Range run) {
      return rows_in(run) > light || !std::isnormal(float(values[run.begin]));
    });
  }
  if (runs.empty()) return;
  const auto keep_first_of_each_run = [&](auto& list) {
    auto end = list.begin() + runs[0].begin + 1;
    for (size_t i = 0; i < runs.size(); ++i) {
      const size_t next = i + 1 < runs.size() ? runs[i + 1].begin + 1 : list.size();
      end = std::copy(list.begin() + runs[i].end, list.begin() + next, end);
    }
    list.erase(end, list.end());
  };
  keep_first_of_each_run(values);
  keep_first_of_each_run(below);
}

void DistinctValues::join_zero_band() {
  const Range band = values_within(values, kZeroBand);
  if (band.size() == 0) return;
  values[band.begin] = 0;
  values.erase(values.begin() + band.begin + 1, values.begin() + band.end);
  below.erase(below.begin() + band.begin + 1, below.begin() + band.end);
}

}  // namespace bocage
