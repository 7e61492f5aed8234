// Turning one tree's gradients into integers, at one of two precisions.
#pragma once

#include <optional>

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

/// An item has room for two more, which a value gets where a few rows dwarf the typical one: under
/// a rare class, a heavy tail or varied weights.
inline constexpr int kSpareBits = 2;

struct NarrowBits {
  int gradient = kNarrowBits;
  int hessian = kNarrowBits;

  bool uses_spare() const { return std::max(gradient, hessian) > kNarrowBits; }
};

/// Where the rows of one tree have their sums.
struct RowForm {
  const FixedSums* wide_sums = nullptr;  // by row; null if the items carry them
  bool uses_spare_bits = false;
};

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
};

/// The bits that give the mean row enough steps, from the totals at kNarrowBits. Empty if even the
/// spare ones would not.
std::optional<NarrowBits> bits_needed(const NarrowTotals& totals, const RowGradients& gradients);

FixedScale narrow_scale(const RowGradients& gradients, NarrowBits bits);

/// The larger of the items' sums of |gradient| and of hessian. They must be at most 2^15 in number.
BOCAGE_KERNEL(i64, magnitude_of_items, (std::span<const RowItem> items));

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
