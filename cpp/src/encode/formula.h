// Derived features that are computed from a row's own numbers.
#pragma once

#include "base/table.h"

namespace bocage {

enum class Operation {
  // Of times, which are seconds since 1970. The constants give the seconds to add to the time or
  // the difference, such as a zone's offset: the first shift, and then each later one after the
  // time from which it holds.
  hour,           // from 0 up to 24, with the minutes as a fraction
  weekday,        // Monday is 0
  day,            // of the month
  month_and_day,  // such as 1225, which is the same in leap years
  days_between,   // the first feature less the second

  // Of two numbers, with no constants. These and projections round their inputs to float32, so
  // that an exported model which takes float32 computes the same.
  sum,
  difference,
  product,
  ratio,

  // A direction that no column points in. Each feature has three constants: a centre, a scale and
  // a weight. With z = (x - centre) / scale, it adds weight * z / (1 + |z|), which an outlier
  // cannot swamp, or nothing if it is missing.
  projection,
};

class Formula {
 public:
  Formula(Operation operation, std::vector<u32> features, std::vector<double> constants);

  /// Writes a number for each row. But for a projection, it is missing if a source is.
  void fill(const Table& table, float* column) const;

 private:
  bool is_well_formed() const;
  double of_times(const Table& table, size_t row) const;
  double of_pair(const Table& table, size_t row) const;
  double projected(const Table& table, size_t row) const;

  Operation operation_;
  std::vector<u32> features_;
  std::vector<double> constants_;
  std::vector<double> shift_starts_;  // of all shifts but the first
};

}  // namespace bocage
