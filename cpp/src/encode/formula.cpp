#include "encode/formula.h"

#include <chrono>
#include <cmath>

#include "base/errors.h"

namespace bocage {
namespace {

constexpr double kSecondsPerDay = 86400;
/// The calendar repeats itself after 400 years, weekdays included.
constexpr double kDaysPerCycle = 146097;

double part_of(double seconds, Operation part) {
  using namespace std::chrono;
  const double whole_days = std::floor(seconds / kSecondsPerDay);
  if (part == Operation::hour) return (seconds - whole_days * kSecondsPerDay) / 3600;
  const sys_days in_cycle{days{int(std::fmod(whole_days, kDaysPerCycle))}};
  if (part == Operation::weekday) return weekday{in_cycle}.iso_encoding() - 1;
  const year_month_day date{in_cycle};
  return unsigned(date.day()) + (part == Operation::day ? 0 : 100 * unsigned(date.month()));
}

}  // namespace

Formula::Formula(Operation operation, std::vector<u32> features, std::span<const double> shifts)
    : operation_(operation), features_(std::move(features)) {
  for (size_t i = 0; i < shifts.size(); ++i) (i % 2 ? starts_ : shifts_).push_back(shifts[i]);
  const bool are_finite =
      std::all_of(shifts.begin(), shifts.end(), [](double x) { return std::isfinite(x); });
  if (features_.size() != (operation == Operation::days_between ? 2 : 1) ||
      shifts.size() % 2 == 0 || !are_finite || !std::is_sorted(starts_.begin(), starts_.end())) {
    reject("A formula has the wrong number of features, or its shifts are out of order.");
  }
}

double Formula::shifted(double seconds) const {
  const auto next = std::upper_bound(starts_.begin(), starts_.end(), seconds);
  return seconds + shifts_[next - starts_.begin()];
}

void Formula::fill(const Table& table, float* column) const {
  for (const u32 feature : features_) {
    if (feature >= table.features) reject("There is no feature ", feature, " for a formula.");
  }
  const bool is_difference = operation_ == Operation::days_between;
  for (size_t row = 0; row < table.rows; ++row) {
    const double seconds =
        shifted(table.at(row, features_[0]) - (is_difference ? table.at(row, features_[1]) : 0));
    if (!(std::abs(seconds) < 0x1p63)) {
      column[row] = float(kMissing);
    } else {
      column[row] = float(is_difference ? seconds / kSecondsPerDay : part_of(seconds, operation_));
    }
  }
}

}  // namespace bocage
