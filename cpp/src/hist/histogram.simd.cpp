#include "hist/histogram.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

namespace {

using Words = Vector<u64>;
constexpr size_t kWidth = kLanes<u64>;

template <bool kAdd>
inline void write(i64* to, Words sums) {
  store(to, kAdd ? sums + Words(load(to)) : sums);
}

template <bool kAdd>
void flush(PackedSums* accumulators, size_t count, AccumulatorTarget target) {
  constexpr u64 kRowMask = (u64{1} << kPackedHessianShift) - 1;
  constexpr u64 kHessianMask = (u64{1} << (kPackedGradientShift - kPackedHessianShift)) - 1;
  const Words count_bits = broadcast(u64(target.count_bits));
  RunningSum running;
  for (size_t i = 0; i < count; i += kWidth) {
    const Words sums = running.next(load(accumulators + i));
    store(accumulators + i, Words{});
    const Words hessian = sums >> kPackedHessianShift & kHessianMask;
    write<kAdd>(target.slots.gradient + i, Words(Vector<i64>(sums) >> kPackedGradientShift));
    write<kAdd>(target.slots.hessian_rows + i, hessian << count_bits | (sums & kRowMask));
  }
}

template <bool kAdd>
void flush(FixedSums* accumulators, size_t count, AccumulatorTarget target) {
  u64* words = reinterpret_cast<u64*>(accumulators);
  RunningSum gradient, hessian;
  for (size_t i = 0; i < count; i += kWidth, words += 2 * kWidth) {
    const Words first = load(words), second = load(words + kWidth);
    store(words, Words{});
    store(words + kWidth, Words{});
    write<kAdd>(target.slots.gradient + i, gradient.next(pick<0, 2>(first, second)));
    write<kAdd>(target.slots.hessian_rows + i, hessian.next(pick<1, 2>(first, second)));
  }
}

template <int kSign>
void combine(i64* __restrict to, const i64* __restrict other, Range slots) {
  for (size_t i = slots.begin; i < slots.end; ++i) to[i] = i64(u64(to[i]) + u64(other[i]) * kSign);
}

}  // namespace

void add_slots(Histogram to, Histogram other, Range slots) {
  combine<1>(to.gradient, other.gradient, slots);
  combine<1>(to.hessian_rows, other.hessian_rows, slots);
}

void subtract_slots(Histogram from, Histogram other, Range slots) {
  combine<-1>(from.gradient, other.gradient, slots);
  combine<-1>(from.hessian_rows, other.hessian_rows, slots);
}

void flush_packed(PackedSums* accumulators, size_t count, const AccumulatorTarget& target) {
  target.add ? flush<true>(accumulators, count, target) : flush<false>(accumulators, count, target);
}

void flush_wide(FixedSums* accumulators, size_t count, const AccumulatorTarget& target) {
  target.add ? flush<true>(accumulators, count, target) : flush<false>(accumulators, count, target);
}

BOCAGE_SIMD_END
