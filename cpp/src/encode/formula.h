// Derived features that are computed from a row's own numbers: the parts of a date, and the time
// between two dates. Times are seconds since 1970.
#pragma once

#include "base/table.h"

namespace bocage {

enum class Operation {
  hour,           // from 0 up to 24, with the minutes as a fraction
  weekday,        // Monday is 0
  day,            // of the month
  month_and_day,  // such as 1225, which is the same in leap years
  days_between,   // the first feature less the second
};

class Formula {
 public:
  /// `shifts` gives the seconds to add to a time or a difference, such as a zone's offset. It is
  /// the first shift, and then each later one after the time from which it holds.
  Formula(Operation operation, std::vector<u32> features, std::span<const double> shifts);

  /// Writes a number for each row. It is missing if a source is missing or is no date.
  void fill(const Table& table, float* column) const;

 private:
  double shifted(double seconds) const;

  Operation operation_;
  std::vector<u32> features_;
  std::vector<double> starts_;  // of all shifts but the first
  std::vector<double> shifts_;
};

}  // namespace bocage
