// Exact weighted quantiles of many groups of rows at once, such as a tree's leaves.
//
// Nothing is sorted. Each group counts its weight into buckets of value, keeps the bucket that
// holds its quantile, and repeats until one value is left. Only counts travel between ranks.
#pragma once

#include "base/isa.h"
#include "base/parallel.h"
#include "comm/collective.h"

namespace bocage {

/// Row weights as integers that add up to less than 2^53, so that their sums have no rounding.
class WholeWeights {
 public:
  /// `weights` is empty if they are all 1.
  WholeWeights(size_t rows, std::span<const double> weights, Collective& ranks);

  bool all_one() const { return all_one_; }

  i64 operator[](size_t row) const { return all_one_ ? 1 : weights_[row]; }

 private:
  bool all_one_;  // on every rank
  std::vector<i64> weights_;
};

/// The numbers y[row] - scores[row], which are never stored.
struct Residuals {
  size_t rows = 0;
  const double* y = nullptr;
  const double* scores = nullptr;  // null for zeros

  double operator[](size_t row) const { return scores == nullptr ? y[row] : y[row] - scores[row]; }
};

struct RowGroups {
  size_t count = 1;
  std::span<const u32> group_of_row;  // empty if there is one group
  std::span<const u8> taking_part;    // 1 or 0 for each row; empty if all do

  u32 group(size_t row) const { return group_of_row.empty() ? 0 : group_of_row[row]; }

  bool takes_part(size_t row) const { return taking_part.empty() || taking_part[row]; }
};

/// For each group, the least value with at least `level` of the group's weight at or below it.
/// NaN for a group without rows.
std::vector<double> group_quantiles(Residuals values, const WholeWeights& weights, RowGroups groups,
                                    double level, Collective& ranks);

/// The quantile of all rows. Unweighted, it interpolates between neighbours as numpy does.
double overall_quantile(Residuals values, const WholeWeights& weights, double level,
                        Collective& ranks);

/// `counters` integers summed over all threads and ranks. `count(rows, counters)` adds a run of
/// rows.
std::vector<i64> count_rows(Collective& ranks, size_t rows, size_t counters,
                            FunctionRef<void(Range, i64*)> count);

/// Writes each value's bucket, of 2^bits. Buckets ascend with the value, and on either side of 0
/// they are evenly spread over the sixteen octaves below `largest`.
BOCAGE_KERNEL(void, octave_buckets,
              (Residuals values, Range rows, double largest, int bits, u8* buckets));

}  // namespace bocage
