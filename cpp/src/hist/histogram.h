// A node's histogram (see hist/layout.h), and the pool that bounds their memory.
#pragma once

#include <utility>

#include "base/buffer.h"
#include "base/isa.h"
#include "split/scan.h"

namespace bocage {

/// A view of running sums, one array for each word of FixedSums, so that a scan loads whole
/// vectors.
struct Histogram {
  i64* gradient = nullptr;
  i64* hessian_rows = nullptr;

  explicit operator bool() const { return gradient != nullptr; }

  Histogram from(size_t slot) const { return {gradient + slot, hessian_rows + slot}; }

  FixedSums operator[](size_t slot) const { return {gradient[slot], hessian_rows[slot]}; }

  LeftSums boundaries(Range slots) const {
    return {gradient + slots.begin, hessian_rows + slots.begin, slots.size()};
  }
};

class HistogramPool {
 public:
  explicit HistogramPool(size_t slots) : stride_(round_up(slots + kScanPadding, 8)) {}

  /// Its slots hold whatever they held before.
  Histogram take() {
    ++in_use_;
    if (free_.empty()) {
      i64* memory = memory_.emplace_back(2 * stride_).data();
      return {memory, memory + stride_};
    }
    const Histogram histogram = free_.back();
    free_.pop_back();
    return histogram;
  }

  /// Empties `histogram`, which may be empty already.
  void give_back(Histogram& histogram) {
    if (!histogram) return;
    --in_use_;
    free_.push_back(std::exchange(histogram, {}));
  }

  size_t in_use() const { return in_use_; }

 private:
  size_t stride_;
  size_t in_use_ = 0;
  std::vector<Buffer<i64>> memory_;
  std::vector<Histogram> free_;
};

BOCAGE_KERNEL(void, add_slots, (Histogram to, Histogram other, Range slots));
BOCAGE_KERNEL(void, subtract_slots, (Histogram from, Histogram other, Range slots));

/// Narrow sums in one word: 26 bits of gradient, 25 of hessian and 13 of row count.
/// A single 64-bit addition updates all three, and they cannot overflow within kRunRows rows.
using PackedSums = u64;
inline constexpr size_t kRunRows = 4096;
inline constexpr int kPackedHessianShift = 13;
inline constexpr int kPackedGradientShift = 38;

/// Where a run of accumulators goes: over what the slots hold, or on top of it.
struct AccumulatorTarget {
  Histogram slots;
  bool add = false;
  int count_bits = 0;
};

// These write the running sums of `count` accumulators, a multiple of 8, and clear the
// accumulators.
BOCAGE_KERNEL(void, flush_packed,
              (PackedSums * accumulators, size_t count, const AccumulatorTarget& target));
BOCAGE_KERNEL(void, flush_wide,
              (FixedSums * accumulators, size_t count, const AccumulatorTarget& target));

}  // namespace bocage
