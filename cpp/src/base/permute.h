// Reading a small table with a vector of indices. For *.simd.cpp files only.
#pragma once

#include <type_traits>

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

/// The signed integer as wide as T: the lane of an index, or of a comparison's result.
template <class T>
using LaneIndex = std::conditional_t<sizeof(T) == 4, i32, i64>;

/// table[index] in every lane, for float or double. It permutes registers, which is several times
/// faster than a gather. `Entries` is a power of two, and a whole register must be readable.
template <size_t Entries, class T>
[[gnu::always_inline]] inline Vector<T> permute(const T* table, Vector<LaneIndex<T>> index) {
#if BOCAGE_VECTOR_BYTES == 16
  Vector<T> found{};
  for (size_t lane = 0; lane < kLanes<T>; ++lane) found[lane] = table[index[lane] & (Entries - 1)];
  return found;
#else
  constexpr size_t kReach = kVectorBytes == 64 ? 2 * kLanes<T> : kLanes<T>;
  if constexpr (Entries == 1) {
    return broadcast(*table);
  } else if constexpr (Entries > kReach) {
    constexpr size_t kHalf = Entries / 2;
    constexpr int kToSign = 8 * sizeof(T) - 1 - std::countr_zero(kHalf);
    const Vector<T> low = permute<kHalf>(table, index), high = permute<kHalf>(table + kHalf, index);
    return (index << kToSign) < 0 ? high : low;
  } else {
#if BOCAGE_VECTOR_BYTES == 64
    const Vector<T> first = load(table);
    if constexpr (Entries <= kLanes<T> && sizeof(T) == 4) {
      return _mm512_maskz_permutexvar_ps(0xffff, __m512i(index), first);
    } else if constexpr (Entries <= kLanes<T>) {
      return _mm512_maskz_permutexvar_pd(0xff, __m512i(index), first);
    } else if constexpr (sizeof(T) == 4) {
      return _mm512_permutex2var_ps(first, __m512i(index), load(table + kLanes<T>));
    } else {
      return _mm512_permutex2var_pd(first, __m512i(index), load(table + kLanes<T>));
    }
#else
    // AVX2 permutes only 32-bit lanes, so a double is fetched as its two halves.
    if constexpr (sizeof(T) == 8) index = (index << 1) | (index << 33) | (i64{1} << 32);
    return Vector<T>(_mm256_permutevar8x32_ps(__m256(load(table)), __m256i(index)));
#endif
  }
#endif
}

BOCAGE_SIMD_END
