// Vector types and the few operations that need intrinsics. For *.simd.cpp files only:
//
//   #include "base/simd.h"
//   BOCAGE_SIMD_BEGIN
//   void my_kernel(...) { ... }
//   BOCAGE_SIMD_END
//
// The instruction set is switched on between those two marks, inside a namespace of its own, and
// not by a compiler flag. So no shared inline function is ever compiled with wider instructions,
// and the linker cannot hand such a copy to a processor that lacks them.
#pragma once

#include <bit>
#include <cstring>

#include "base/isa.h"
#include "base/types.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// clang-format off
#if defined(BOCAGE_TARGET_AVX512)
#define BOCAGE_TARGET avx512
#elif defined(BOCAGE_TARGET_AVX2)
#define BOCAGE_TARGET avx2
#else
#define BOCAGE_TARGET baseline
#endif

#if defined(__x86_64__) && defined(BOCAGE_TARGET_AVX512)
#define BOCAGE_VECTOR_BYTES 64
#define BOCAGE_FEATURES "avx2,bmi,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512vbmi,avx512vbmi2"
#elif defined(__x86_64__) && defined(BOCAGE_TARGET_AVX2)
#define BOCAGE_VECTOR_BYTES 32
#define BOCAGE_FEATURES "avx2,bmi,bmi2,popcnt"
#else
#define BOCAGE_VECTOR_BYTES 16
#endif

#define BOCAGE_PRAGMA_TEXT(...) _Pragma(#__VA_ARGS__)
#define BOCAGE_PRAGMA(...) BOCAGE_PRAGMA_TEXT(__VA_ARGS__)
#if !defined(BOCAGE_FEATURES)
#define BOCAGE_SIMD_BEGIN namespace bocage::BOCAGE_TARGET {
#define BOCAGE_SIMD_END }
#elif defined(__clang__)
#define BOCAGE_SIMD_BEGIN namespace bocage::BOCAGE_TARGET { \
  BOCAGE_PRAGMA(clang attribute push(__attribute__((target(BOCAGE_FEATURES))), apply_to = function))
#define BOCAGE_SIMD_END BOCAGE_PRAGMA(clang attribute pop) }
#else
#define BOCAGE_SIMD_BEGIN namespace bocage::BOCAGE_TARGET { \
  BOCAGE_PRAGMA(GCC push_options) BOCAGE_PRAGMA(GCC target(BOCAGE_FEATURES))
#define BOCAGE_SIMD_END BOCAGE_PRAGMA(GCC pop_options) }
#endif
// clang-format on

BOCAGE_SIMD_BEGIN

inline constexpr size_t kVectorBytes = BOCAGE_VECTOR_BYTES;

/// How many T fit in a register.
template <class T>
inline constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <class T, size_t Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

/// A register of T. Arithmetic, comparisons and `?:` work lane by lane.
template <class T, size_t Lanes = kLanes<T>>
using Vector = typename VectorOf<T, Lanes>::type;

template <class T, size_t Lanes = kLanes<T>>
inline Vector<T, Lanes> load(const T* from) {
  Vector<T, Lanes> values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

template <class T, class V>
inline void store(T* to, V values) {
  std::memcpy(to, &values, sizeof values);
}

template <class T, size_t Lanes = kLanes<T>>
inline Vector<T, Lanes> broadcast(T value) {
  return value - Vector<T, Lanes>{};
}

/// The sign bit of each 64-bit lane, as of a comparison's result.
template <class Mask>
inline unsigned lane_bits(Mask mask) {
#if BOCAGE_VECTOR_BYTES == 64
  return _mm512_movepi64_mask(__m512i(mask));
#elif BOCAGE_VECTOR_BYTES == 32
  return _mm256_movemask_pd(__m256d(mask));
#else
  return unsigned(mask[0] < 0) | unsigned(mask[1] < 0) << 1;
#endif
}

/// Exact for magnitudes below 2^51. Only AVX-512 has an instruction for it.
inline Vector<double> to_double(Vector<i64> values) {
#if BOCAGE_VECTOR_BYTES == 64
  return __builtin_convertvector(values, Vector<double>);
#else
  const Vector<double> bias = broadcast(0x1.8p52);
  return Vector<double>(Vector<u64>(values) + Vector<u64>(bias)) - bias;
#endif
}

BOCAGE_SIMD_END
