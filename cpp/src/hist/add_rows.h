// The innermost loops of training: adding rows to the accumulators of their codes.
#pragma once

#include <array>

#include "hist/histogram.h"
#include "hist/tile_plan.h"
#include "stats/quantize.h"

namespace bocage {

using Items = std::span<const RowItem>;

// Three ways to get a row's sums, each in the form of the accumulators that they are added to.

struct NarrowAsPacked {
  using Accumulator = PackedSums;

  Accumulator operator()(RowItem item) const {
    return (u64(i64{item.gradient}) << kPackedGradientShift) +
           (u64{item.hessian} << kPackedHessianShift) + 1;
  }

  void prefetch(u32) const {}
};

struct NarrowAsWide {
  using Accumulator = FixedSums;
  int count_bits;

  Accumulator operator()(RowItem item) const {
    return {item.gradient, i64{item.hessian} << count_bits | 1};
  }

  void prefetch(u32) const {}
};

struct WideByRow {
  using Accumulator = FixedSums;
  const FixedSums* row_sums;

  Accumulator operator()(RowItem item) const { return row_sums[item.row]; }

  void prefetch(u32 row) const { __builtin_prefetch(row_sums + row); }
};

/// Item arrays must be readable for this many items past their end, and hold valid rows there.
inline constexpr size_t kPrefetchAhead = 56;

template <class Source>
void add_dense_rows(Source source, Items items, const Tile& tile, const Pass& pass,
                    typename Source::Accumulator* accumulators);

/// Returns the rows' total.
template <class Source>
typename Source::Accumulator add_sparse_rows(Source source, Items items, const Tile& tile,
                                             typename Source::Accumulator* accumulators);

}  // namespace bocage
