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

// A decay or a sigmoid crowds its values at a limit, in a stretch that is nothing to the column.
constexpr double kNegligibleShare = 0x1p-16;
constexpr double kWidestLimit = 0x1p-8;  // less than a cent, so that amounts and times are kept
constexpr float kFaded = 0x1p-24f;
constexpr size_t kFewestOutliers = 4;
constexpr size_t kValuesPerOutlier = 16;

/// Where a column's float32 values lie, leaving out sentinels and outliers at both ends.
class Bulk {
 public:
  explicit Bulk(std::span<const double> values) {
    std::vector<float> kept(values.begin(), values.end());
    kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
    if (kept.size() < 4 * kFewestOutliers) return;
    const size_t outliers = std::max(kFewestOutliers, kept.size() / kValuesPerOutlier);
    lowest_ = kept[outliers];
    highest_ = kept[kept.size() - 1 - outliers];
  }

  /// How far it extends from `value`, or 0 if there are too few values to tell it from outliers.
  double reach_from(double value) const {
    return lowest_ < highest_ ? std::max(value - lowest_, highest_ - value) : 0;
  }

 private:
  double lowest_ = 0, highest_ = 0;
};

/// A crowd near zero is an underflow only if other values lead down to it.
bool is_underflow(std::span<const double> values, const Bulk& bulk) {
  if (kZeroBand > kNegligibleShare * bulk.reach_from(0)) return false;
  const size_t tiny = values_within(values, kZeroBand).size();
  return tiny < kCrowd || values_within(values, kFaded).size() > tiny;
}

bool is_saturation(std::span<const double> run, const Bulk& bulk) {
  const double width = run.back() - run.front();
  return width <= std::min(kWidestLimit, kNegligibleShare * bulk.reach_from(run.front()));
}

bool is_integer(double value) { return std::abs(value) <= 0x1p53 && value == std::floor(value); }

bool is_rounding_error(std::span<const double> run, size_t column_values) {
  const double width = run.back() - run.front(), size = std::abs(run.front());
  if (10 * run.size() >= 9 * column_values) return false;  // the column has little else to tell
  return width <= kLastBits * size || (width <= kGrownError * size && width < 1);
}

}  // namespace

Range values_within(std::span<const double> values, float size) {
  const auto count = [&](auto is_before) {
    return size_t(std::partition_point(values.begin(), values.end(), is_before) - values.begin());
  };
  return {count([&](double value) { return float(value) < -size; }),
          count([&](double value) { return float(value) <= size; })};
}

bool fades_to_zero(std::span<const double> values) { return is_underflow(values, Bulk(values)); }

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
  size_t kept = values.size();
  std::vector<Range> suspects;
  for (const Range place : runs) {
    const auto run = values.subspan(place.begin, place.size());
    kept -= run.size() - 1;
    if (is_integer(run.front()) && is_integer(run.back())) return true;
    if (std::isinf(run.front()) || std::isinf(run.back())) return true;
    if (is_rounding_error(run, values.size())) continue;
    suspects.push_back(place);
  }
  const auto lose_detail = [&] {
    size_t lost = 0;
    for (const Range run : suspects) {
      const bool is_out_of_range = !std::isnormal(float(values[run.begin]));
      if (is_out_of_range || run.size() >= std::max(kCrowd, values.size() / kCrowdsPerColumn)) {
        return true;
      }
      lost += run.size() - 1;
    }
    return kept < kPlentyOfValues && lost > 0 && 3 * lost >= kept;
  };
  if (!lose_detail()) return false;  // as in most columns, which are spared another pass

  const Bulk bulk(values);
  const bool underflows = is_underflow(values, bulk);
  std::erase_if(suspects, [&](Range run) {
    return std::abs(float(values[run.begin])) <= kZeroBand
               ? underflows
               : is_saturation(values.subspan(run.begin, run.size()), bulk);
  });
  return lose_detail();
}

}  // namespace bocage
