#include "hist/histogram.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Words = Vector<u64>;
constexpr size_t kWidth = kLanes<u64>;
using LaneNumbers = std::make_index_sequence<kWidth>;

/// Lane i of the result is lane `Source::of(i)` of a and b laid end to end.
template <class Source, size_t... kLane>
inline Words shuffle(Words a, Words b, std::index_sequence<kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Source::of(kLane)...);
#else
  return __builtin_shuffle(a, b, Words{Source::of(kLane)...});
#endif
}

template <size_t kFirst, size_t kStep>
struct Stride {
  static constexpr size_t of(size_t lane) { return kFirst + kStep * lane; }
};

template <size_t kFirst, size_t kStep>
inline Words pick(Words a, Words b) {
  return shuffle<Stride<kFirst, kStep>>(a, b, LaneNumbers{});
}

/// Running sums over a stream of vectors, modulo 2^64.
class RunningSum {
 public:
  Words next(Words values) {
    values += pick<kWidth - 1, 1>(Words{}, values);
    if constexpr (kWidth > 2) values += pick<kWidth - 2, 1>(Words{}, values);
    if constexpr (kWidth > 4) values += pick<kWidth / 2, 1>(Words{}, values);
    const Words sums = values + before_;
    before_ += pick<kWidth - 1, 0>(values, values);  // off the critical path of `sums`
    return sums;
  }

 private:
  Words before_{};
};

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

size_t list_filled_bins(const i64* hessian_rows, size_t count, int count_bits, i64 fewest,
                        u32* bins) {
  const u64 mask = (u64{1} << count_bits) - 1;
  size_t listed = 0;
  Words before{};
  for (size_t first = 0; first < count; first += 64) {
    u64 filled = 0;
    const size_t size = std::min<size_t>(64, count - first);
    for (size_t i = 0; i < size; i += kWidth) {
      const auto sums = Words(load(hessian_rows + first + i));
      const auto rows = Vector<i64>((sums - pick<kWidth - 1, 1>(before, sums)) & mask);
      filled |= u64{lane_bits(fewest - 1 - rows)} << i;
      before = sums;
    }
    for (filled &= ~u64{0} >> (64 - size); filled != 0; filled &= filled - 1) {
      bins[listed++] = u32(first + std::countr_zero(filled));
    }
  }
  return listed;
}

void flush_packed(PackedSums* accumulators, size_t count, const AccumulatorTarget& target) {
  target.add ? flush<true>(accumulators, count, target) : flush<false>(accumulators, count, target);
}

void flush_wide(FixedSums* accumulators, size_t count, const AccumulatorTarget& target) {
  target.add ? flush<true>(accumulators, count, target) : flush<false>(accumulators, count, target);
}

BOCAGE_SIMD_END
