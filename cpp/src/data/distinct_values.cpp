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
  const bool has_detail = has_float64_detail(values);
  if (has_detail && (max_bins == 0 || size() <= max_bins)) return;
  const i64 light = has_detail ? rows() / i64(kLightRunsPerBin * max_bins) : 0;
  size_t kept = 0;
  for (size_t begin = 0, end = 0; begin < size(); begin = end) {
    end = end_of_float32_run(values, begin);
    const bool joins =
        !has_detail || (rows_in({begin, end}) <= light && std::isnormal(float(values[begin])));
    for (size_t i = begin; i < (joins ? begin + 1 : end); ++i, ++kept) {
      values[kept] = values[i];
      below[kept] = below[i];
    }
  }
  below[kept] = rows();
  values.resize(kept);
  below.resize(kept + 1);
}

}  // namespace bocage
