// A column as its distinct values and the rows that hold each.
#pragma once

#include "base/buffer.h"

namespace bocage {

struct DistinctValues {
  ScratchVector<double> values;    // ascending
  ScratchVector<i64> below = {0};  // the rows below each value, and then all of them

  size_t size() const { return values.size(); }

  i64 rows() const { return below.back(); }

  i64 rows_in(Range run) const { return below[run.end] - below[run.begin]; }

  i64 rows_at(size_t index) const { return rows_in({index, index + 1}); }

  void clear() {
    values.clear();
    below.assign(1, 0);
  }

  /// `value` is above all that are listed.
  void append(double value, i64 count) {
    values.push_back(value);
    below.push_back(rows() + count);
  }

  /// Lists `value` in its place, unless it is there already.
  void insert(double value, i64 count);

  /// Joins values that round to one float32, keeping the lowest of each run. A column with float64
  /// detail keeps them apart, except where `max_bins` bins could not resolve them anyway. Pass 0
  /// for no limit.
  void join_float32_runs(size_t max_bins);

  /// Lists the values within `kZeroBand` as zero.
  void join_zero_band();
};

}  // namespace bocage
