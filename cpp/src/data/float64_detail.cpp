#include "data/float64_detail.h"

#include <cmath>

#include "model/thresholds.h"

namespace bocage {
namespace {

// Relative to a value's size.
constexpr double kLastBits = 0x1p-48;
constexpr double kGrownError = 0x1p-32;  // after a subtraction, or the sine of a large angle

// Chance puts neither this many values in a run, nor this share of the column's.
constexpr size_t kCrowd = 8;
constexpr size_t kCrowdsPerColumn = 1024;
/// A column that keeps this many float32 values is fine enough, however many it loses.
constexpr size_t kPlentyOfValues = 4096;

bool is_integer(double value) { return std::abs(value) <= 0x1p53 && value == std::floor(value); }

bool is_rounding_error(std::span<const double> run, size_t column_values) {
  const double width = run.back() - run.front(), size = std::abs(run.front());
  if (10 * run.size() >= 9 * column_values) return false;  // the column has little else to tell
  return width <= kLastBits * size || (width <= kGrownError * size && width < 1);
}

}  // namespace

std::vector<Range> float32_runs(std::span<const double> values) {
  std::vector<Range> runs;
  for (size_t i = 1; i < values.size(); ++i) {
    if (!same_float32(values[i - 1], values[i])) continue;
    if (runs.empty() || runs.back().end != i) runs.push_back({i - 1, i});
    ++runs.back().end;
  }
  return runs;
}

bool has_float64_detail(std::span<const double> values) {
  return has_float64_detail(values, float32_runs(values));
}

bool has_float64_detail(std::span<const double> values, std::span<const Range> runs) {
  size_t kept = values.size(), lost = 0;
  for (const Range place : runs) {
    const auto run = values.subspan(place.begin, place.size());
    kept -= run.size() - 1;
    if (is_integer(run.front()) && is_integer(run.back())) return true;
    if (std::isinf(run.front()) || std::isinf(run.back())) return true;
    if (is_rounding_error(run, values.size())) continue;
    const bool is_out_of_range = !std::isnormal(float(run.front()));
    if (is_out_of_range || run.size() >= std::max(kCrowd, values.size() / kCrowdsPerColumn)) {
      return true;
    }
    lost += run.size() - 1;
  }
  return kept < kPlentyOfValues && lost > 0 && 3 * lost >= kept;
}

}  // namespace bocage
