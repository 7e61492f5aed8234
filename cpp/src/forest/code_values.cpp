#include "forest/code_values.h"

#include <cmath>

#include "base/bucketize.h"
#include "data/bin_ends.h"
#include "data/float64_detail.h"
#include "forest/bisect.h"

namespace bocage::forest {
namespace {

constexpr size_t kMostListedForRandomThresholds = 1 << 12;
constexpr double kEvenWidthsPerWideBin = 4;

std::vector<size_t> with_wide_bins_cut(std::span<const double> values, std::span<const size_t> ends,
                                       double widest) {
  std::vector<size_t> more_ends;
  size_t begin = 0;
  for (const size_t end : ends) {
    for (size_t i = begin + 1; i < end; ++i) {
      if (std::isinf(values[begin]) || std::isinf(values[i])) {
        begin = i;
      } else if (values[i] - values[begin] > widest) {
        more_ends.push_back(begin = i);
      }
    }
    more_ends.push_back(begin = end);
  }
  return more_ends;
}

/// The boosters' bins, of which up to a quarter are moved to long tails. A forest's leaves are
/// small enough to follow a tail, which by its rows alone would get a single prediction.
std::vector<size_t> bin_ends(const DistinctValues& column, size_t max_bins) {
  if (column.size() <= max_bins) return choose_bin_ends(column, max_bins, 1);
  const double first = column.values[std::isinf(column.values.front())];
  const double last = column.values[column.size() - 1 - std::isinf(column.values.back())];
  const double even_width = last / double(max_bins) - first / double(max_bins);
  const double widest = even_width > 0 ? even_width * kEvenWidthsPerWideBin : kInfinity;
  for (size_t by_rows = max_bins;;) {
    const auto ends =
        with_wide_bins_cut(column.values, choose_bin_ends(column, by_rows, 1), widest);
    if (ends.size() <= max_bins) return ends;
    by_rows -= ends.size() - max_bins;
  }
}

}  // namespace

CodeValues CodeValues::of_levels(DistinctValues column) {
  CodeValues coded;
  coded.missing_code_ = u32(column.size());
  coded.doubles_.assign(column.values.begin(), column.values.end());
  return coded;
}

CodeValues CodeValues::of_numbers(DistinctValues column, bool for_random_thresholds) {
  if (has_float64_detail(column.values)) return of_levels(std::move(column));
  CodeValues coded;
  if (for_random_thresholds && column.size() > kMostListedForRandomThresholds) {
    coded.missing_code_ = kMissingBits;
    return coded;
  }
  std::vector<float>& floats = coded.floats_;
  floats.assign(column.values.begin(), column.values.end());
  floats.erase(std::unique(floats.begin(), floats.end()), floats.end());
  coded.missing_code_ = u32(floats.size());
  return coded;
}

CodeValues CodeValues::of_bins(DistinctValues column, size_t max_bins) {
  if (column.size() <= max_bins) return of_numbers(std::move(column), false);
  column.join_float32_runs(max_bins);
  CodeValues coded;
  size_t begin = 0;
  for (const size_t end : bin_ends(column, max_bins)) {
    coded.doubles_.push_back(column.values[begin]);
    coded.tops_.push_back(column.values[end - 1]);
    begin = end;
  }
  coded.missing_code_ = u32(coded.tops_.size());
  return coded;
}

u32 CodeValues::last_at_most(double value, u32 first, u32 last) const {
  if (has_bit_codes()) return std::clamp(bits_of_float(float_at_most(value)), first, last);
  const auto search = [&](const auto* tops) {
    return u32(forest::last_at_most(first, last, value, [=](size_t code) { return tops[code]; }));
  };
  return is_rounded() ? search(floats_.data()) : search((has_bins() ? tops_ : doubles_).data());
}

}  // namespace bocage::forest
