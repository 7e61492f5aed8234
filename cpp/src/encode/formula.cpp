#include "encode/formula.h"

#include <chrono>
#include <cmath>

#include "base/errors.h"

namespace bocage {
namespace {

constexpr double kSecondsPerDay = 86400;
/// The calendar repeats itself after 400 years, weekdays included.
constexpr double kDaysPerCycle = 146097;
/// Keeps an infinite z from giving infinity over infinity.
constexpr double kLargestZ = 0x1p60;

double part_of(double seconds, Operation part) {
  using namespace std::chrono;
  const double whole_days = std::floor(seconds / kSecondsPerDay);
  if (part == Operation::hour) return (seconds - whole_days * kSecondsPerDay) / 3600;
  const sys_days in_cycle{days{int(std::fmod(whole_days, kDaysPerCycle))}};
  if (part == Operation::weekday) return weekday{in_cycle}.iso_encoding() - 1;
  const year_month_day date{in_cycle};
  return unsigned(date.day()) + (part == Operation::day ? 0 : 100 * unsigned(date.month()));
}

bool reads_times(Operation operation) { return operation <= Operation::days_between; }

}  // namespace

Formula::Formula(Operation operation, std::vector<u32> features, std::vector<double> constants)
    : operation_(operation), features_(std::move(features)), constants_(std::move(constants)) {
  for (size_t i = 1; reads_times(operation) && i < constants_.size(); i += 2) {
    shift_starts_.push_back(constants_[i]);
  }
  if (!is_well_formed()) reject("A formula has the wrong features or constants.");
}

bool Formula::is_well_formed() const {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (!std::all_of(constants_.begin(), constants_.end(), is_finite)) return false;
  if (reads_times(operation_)) {
    return features_.size() == (operation_ == Operation::days_between ? 2 : 1) &&
           constants_.size() % 2 == 1 && std::is_sorted(shift_starts_.begin(), shift_starts_.end());
  }
  if (operation_ != Operation::projection) return features_.size() == 2 && constants_.empty();
  for (size_t i = 1; i < constants_.size(); i += 3) {
    if (constants_[i] <= 0) return false;
  }
  return !features_.empty() && constants_.size() == 3 * features_.size();
}

double Formula::of_times(const Table& table, size_t row) const {
  const bool is_difference = operation_ == Operation::days_between;
  double seconds = table.at(row, features_[0]) - (is_difference ? table.at(row, features_[1]) : 0);
  const auto next = std::upper_bound(shift_starts_.begin(), shift_starts_.end(), seconds);
  seconds += constants_[2 * (next - shift_starts_.begin())];
  if (!(std::abs(seconds) < 0x1p63)) return kMissing;
  return is_difference ? seconds / kSecondsPerDay : part_of(seconds, operation_);
}

double Formula::of_pair(const Table& table, size_t row) const {
  const double first = float(table.at(row, features_[0]));
  const double second = float(table.at(row, features_[1]));
  // clang-format off
  switch (operation_) {
    case Operation::sum: return first + second;
    case Operation::difference: return first - second;
    case Operation::product: return first * second;
    default: return first / (second == 0 ? 0.0 : second);  // the two zeros are one value
  }
  // clang-format on
}

double Formula::projected(const Table& table, size_t row) const {
  double total = 0;
  for (size_t i = 0; i < features_.size(); ++i) {
    const double x = float(table.at(row, features_[i]));
    const double centre = constants_[3 * i], scale = constants_[3 * i + 1];
    const double z = std::isnan(x) ? 0 : std::clamp((x - centre) / scale, -kLargestZ, kLargestZ);
    total += constants_[3 * i + 2] * (z / (1 + std::abs(z)));
  }
  return total;
}

void Formula::fill(const Table& table, float* column) const {
  for (const u32 feature : features_) {
    if (feature >= table.features) reject("There is no feature ", feature, " for a formula.");
  }
  const auto value = reads_times(operation_)               ? &Formula::of_times
                     : operation_ == Operation::projection ? &Formula::projected
                                                           : &Formula::of_pair;
  for (size_t row = 0; row < table.rows; ++row) column[row] = float((this->*value)(table, row));
}

}  // namespace bocage
