// Turning one tree's gradients into integers, at one of two precisions.
#pragma once

#include "base/partition.h"
#include "stats/fixed_point.h"
#include "stats/row_gradients.h"

namespace bocage {

struct Quantized {
  FixedScale scale;
  FixedSums total;  // over the sampled rows of all ranks
};

/// A close upper bound on the sum of |value| over all ranks, the same however the rows are split.
double magnitude_bound(const RowValues& values, size_t rows, Collective& ranks);

/// Wide: 30 bits a value or so, rounded to nearest. Writes every row's sums, which are zero for a
/// row that is not sampled.
Quantized quantize_wide(const RowGradients& gradients, Collective& ranks, FixedSums* row_sums);

/// Narrow: 13 bits a value, so that a row and its statistics move as one RowItem.
inline constexpr int kNarrowBits = 13;

/// Sums over the items of `quantize_narrow`.
struct NarrowTotals {
  i64 rows = 0;
  i64 gradient = 0;
  i64 hessian = 0;
  i64 magnitude = 0;  // of |gradient|

  NarrowTotals& operator+=(const NarrowTotals& other) {
    rows += other.rows;
    gradient += other.gradient;
    hessian += other.hessian;
    magnitude += other.magnitude;
    return *this;
  }

  /// False when the largest values dwarf the typical ones: a rare class, or a heavy tail.
  bool is_precise() const {
    constexpr i64 kFewestMeanSteps = 16;
    return std::min(magnitude, hessian) >= kFewestMeanSteps * rows;
  }
};

FixedScale narrow_scale(const RowGradients& gradients);

/// Writes an item for each sampled row, in order. Rounds up or down at random, keyed by the tree
/// and the global row, so that sums have no bias.
BOCAGE_KERNEL(NarrowTotals, quantize_narrow,
              (const RowGradients& gradients, const FixedScale& scale, Range rows, RowItem* items));

/// Rounds `rows` to the nearest steps of `scale`, writing to row_sums[row - rows.begin].
BOCAGE_KERNEL(FixedSums, round_rows,
              (const RowGradients& gradients, const FixedScale& scale, Range rows,
               FixedSums* row_sums));

/// The sum of |value| over `rows` in steps of `step`, rounded up row by row.
BOCAGE_KERNEL(i64, count_steps, (const RowValues& values, double step, Range rows));

}  // namespace bocage
