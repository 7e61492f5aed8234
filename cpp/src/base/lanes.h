// Moving values between the lanes of a register. For *.simd.cpp files only.
#pragma once

#include <array>

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

template <class V>
inline constexpr size_t kLanesOf = sizeof(V) / sizeof(V{}[0]);

template <class Source, class V, size_t... kLane>
inline V shuffle_lanes(V a, V b, std::index_sequence<kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Source::of(kLane)...);
#else
  return __builtin_shuffle(a, b, V{Source::of(kLane)...});
#endif
}

/// Lane i of the result is lane `Source::of(i)` of a and b laid end to end. For integers.
template <class Source, class V>
inline V shuffle(V a, V b) {
  return shuffle_lanes<Source>(a, b, std::make_index_sequence<kLanesOf<V>>{});
}

template <size_t kFirst, size_t kStep>
struct Stride {
  static constexpr size_t of(size_t lane) { return kFirst + kStep * lane; }
};

template <size_t kFirst, size_t kStep, class V>
inline V pick(V a, V b) {
  return shuffle<Stride<kFirst, kStep>>(a, b);
}

/// Lane i of the result is lane i - 1 of `values`, or 0.
inline Vector<u64> shift_up(Vector<u64> values) {
#if BOCAGE_VECTOR_BYTES == 32
  // The compiler's own choice takes several times as long on AMD's first Zen processors.
  return Vector<u64>(_mm256_permute4x64_epi64(__m256i(values), 0x90)) & ~Vector<u64>{~u64{0}};
#else
  return pick<kLanes<u64> - 1, 1>(Vector<u64>{}, values);
#endif
}

template <size_t kWord>
struct WordOfPair {
  static constexpr size_t of(size_t lane) { return lane / 2 * 2 + kWord + lane % 2 * kLanes<u64>; }
};

/// From two vectors of pairs of words, the first or the second word of every pair, in the order of
/// `unzipped_pairs`. No value leaves its 16 bytes, which is quickest. Applied twice, it gives the
/// pairs back.
template <size_t kWord>
inline Vector<u64> unzip(Vector<u64> a, Vector<u64> b) {
  return shuffle<WordOfPair<kWord>>(a, b);
}

/// The pair that each lane comes from.
inline Vector<i64> unzipped_pairs() {
  Vector<i64> pairs{};
  for (size_t lane = 0; lane < kLanes<i64>; ++lane)
    pairs[lane] = i64(lane / 2 + lane % 2 * kLanes<i64> / 2);
  return pairs;
}

/// Running sums over a stream of vectors, modulo 2^64.
class RunningSum {
  using Words = Vector<u64>;
  static constexpr size_t kWidth = kLanes<u64>;

 public:
  Words next(Words values) {
#if BOCAGE_VECTOR_BYTES == 32
    // As little as possible crosses between the halves of the register.
    values += unzip<0>(Words{}, values);
    const auto halves = __m256i(unzip<1>(values, values));
    const Words sums = values + before_ +
                       Words(_mm256_inserti128_si256(__m256i{}, _mm256_castsi256_si128(halves), 1));
    before_ += Words(halves) + Words(_mm256_permute4x64_epi64(halves, 0x4e));
#else
    values += shift_up(values);
    if constexpr (kWidth > 2) values += pick<kWidth - 2, 1>(Words{}, values);
    if constexpr (kWidth > 4) values += pick<kWidth / 2, 1>(Words{}, values);
    const Words sums = values + before_;
    before_ += pick<kWidth - 1, 0>(values, values);  // off the critical path of `sums`
#endif
    return sums;
  }

 private:
  Words before_{};
};

/// Pairs each lane with the one whose number differs in `kBits`.
template <size_t kBits>
struct Partner {
  static constexpr size_t of(size_t lane) { return lane ^ kBits; }
};

inline Vector<double> larger(Vector<double> a, Vector<double> b) { return a > b ? a : b; }

inline Vector<double> smaller(Vector<double> a, Vector<double> b) { return a < b ? a : b; }

inline Vector<double> plus(Vector<double> a, Vector<double> b) { return a + b; }

/// Combines all the lanes, and leaves the result in each. The order of combining differs between
/// instruction sets, so a sum is good for a bound and not for a model.
template <auto combine, size_t kGap = kLanes<double> / 2>
inline Vector<double> fold(Vector<double> values) {
  const auto bits = Vector<u64>(values);
  values = combine(values, Vector<double>(shuffle<Partner<kGap>>(bits, bits)));
  if constexpr (kGap > 1) values = fold<combine, kGap / 2>(values);
  return values;
}

/// 0, 1, 2 and so on.
template <class T>
inline Vector<T> lane_numbers() {
  Vector<T> numbers{};
  for (size_t lane = 0; lane < kLanes<T>; ++lane) numbers[lane] = T(lane);
  return numbers;
}

inline constexpr unsigned kAllLanes = (1u << kLanes<u64>)-1;

/// For each choice of 64-bit lanes, the 32-bit halves that bring them to the front.
inline constexpr auto kCompressOrders = [] {
  std::array<std::array<u8, kLanes<u32>>, kAllLanes + 1> orders{};
  for (size_t choice = 0; choice <= kAllLanes; ++choice) {
    for (size_t half = 0, next = 0; half < kLanes<u32>; ++half) {
      if (choice >> half / 2 & 1) orders[choice][next++] = u8(half);
    }
  }
  return orders;
}();

/// Moves the chosen 64-bit lanes to the front. What follows them is not defined. AVX-512 has an
/// instruction for this, but on AMD's processors it takes over twice as long as the table.
template <class V>
inline V compress(V values, unsigned chosen) {
  [[maybe_unused]] const u8* order = kCompressOrders[chosen].data();
#if BOCAGE_VECTOR_BYTES == 64
  const __m512i halves = _mm512_maskz_cvtepu8_epi32(0xffff, __m128i(load<u8, 16>(order)));
  return V(_mm512_maskz_permutexvar_epi32(0xffff, halves, __m512i(values)));
#elif BOCAGE_VECTOR_BYTES == 32
  const __m256i halves =
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(order)));
  return V(_mm256_permutevar8x32_epi32(__m256i(values), halves));
#else
  return V{values[1 - (chosen & 1)], values[1]};
#endif
}

BOCAGE_SIMD_END
