// The exponential and the logarithm. The C library's give other bits on other processors, so
// nothing that reaches a model may use them. These use only operations that IEEE 754 rounds
// exactly, and have no branches or tables, so a plain loop over them vectorises.
#pragma once

#include <bit>
#include <cmath>

#include "base/ordering.h"

namespace bocage::math {

inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;

/// Adding this rounds a number below 2^51 to an integer, which lands in the low bits of the sum.
inline constexpr double kRoundingBias = 0x1.8p52;

// ln 2 in two parts. The first is short enough for its product with an exponent to be exact.
inline constexpr double kLn2High = 0x1.62e42fee00000p-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

// Unlike std::min and std::max these return values, not references, which suits the vectoriser.
// A NaN in the first argument is passed on.
[[gnu::always_inline]] inline double min(double a, double b) { return b < a ? b : a; }

[[gnu::always_inline]] inline double max(double a, double b) { return b > a ? b : a; }

[[gnu::always_inline]] inline double clamp(double x, double low, double high) {
  return min(max(x, low), high);
}

/// 1 or -1. Compilers turn the obvious expressions into a branch, which data mispredicts.
[[gnu::always_inline]] inline i64 sign_of(bool positive) {
  static constexpr i64 kSigns[] = {-1, 1};
  return kSigns[positive];
}

/// The nearest integer, ties to even, for |x| < 2^51.
[[gnu::always_inline]] inline double round(double x) { return (x + kRoundingBias) - kRoundingBias; }

/// 2^k for a whole k from -1022 to 1023.
[[gnu::always_inline]] inline double power_of_two(double k) {
  return std::bit_cast<double>(std::bit_cast<u64>(k + (kRoundingBias + 1023)) << 52);
}

/// e^x / 2^k, where k is x / ln 2 rounded: Taylor's series on a remainder of at most ln(2) / 2.
[[gnu::always_inline]] inline double exp_remainder(double x, double k) {
  const double r = (x - k * kLn2High) - k * kLn2Low;
  // Terms are paired so that few operations wait for one another.
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1. / 2 + r * (1. / 6)) + r2 * (1. / 24 + r * (1. / 120));
  const double middle = (1. / 720 + r * (1. / 5040)) + r2 * (1. / 40320 + r * (1. / 362880));
  const double high =
      (1. / 3628800 + r * (1. / 39916800)) + r2 * (1. / 479001600 + r * (1. / 6227020800));
  return 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
}

/// e^x to within two units in the last place.
[[gnu::always_inline]] inline double exp(double x) {
  x = clamp(x, -746, 710);
  const double k = round(x * (1 / kLn2));
  // Scaling in two halves lets the result overflow and underflow as it should.
  const double half = round(k * 0.5);
  return exp_remainder(x, k) * power_of_two(half) * power_of_two(k - half);
}

/// e^x with x held between -300 and 300. It is quicker, and products of two results neither
/// overflow nor become subnormal, which is slow.
[[gnu::always_inline]] inline double bounded_exp(double x) {
  x = clamp(x, -300, 300);
  const double k = round(x * (1 / kLn2));
  return exp_remainder(x, k) * power_of_two(k);
}

/// 2^x, which is exact for a whole x.
[[gnu::always_inline]] inline double exp2(double x) {
  x = clamp(x, -1022, 1023);
  return exp_remainder((x - round(x)) * kLn2, 0) * power_of_two(round(x));
}

/// ln x to within two units in the last place: x = 2^k m with m near 1, and
/// ln m = 2 atanh(s) = 2 (s + s^3 / 3 + s^5 / 5 + ...) for s = (m - 1) / (m + 1).
[[gnu::always_inline]] inline double log(double x) {
  constexpr u64 kOne = std::bit_cast<u64>(1.0);
  constexpr u64 kRootHalf = std::bit_cast<u64>(0x1.6a09e667f3bcdp-1);
  const bool subnormal = x < 0x1p-1022;
  const u64 bits = std::bit_cast<u64>(x * (subnormal ? 0x1p54 : 1.0));
  const u64 exponent = (bits + (kOne - kRootHalf)) >> 52;
  const double k = std::bit_cast<double>(exponent | std::bit_cast<u64>(0x1p52)) -
                   (subnormal ? 0x1p52 + 1023 + 54 : 0x1p52 + 1023);
  const double f = std::bit_cast<double>(bits - (exponent << 52) + kOne) - 1;
  const double s = f / (2 + f);
  const double z = s * s;
  const double z2 = z * z;
  const double z4 = z2 * z2;
  const double low = (2. / 3 + z * (2. / 5)) + z2 * (2. / 7 + z * (2. / 9));
  const double middle = (2. / 11 + z * (2. / 13)) + z2 * (2. / 15 + z * (2. / 17));
  const double tail = z * (low + z4 * (middle + z4 * (2. / 19 + z * (2. / 21))));
  // 2 s = f - s f, which keeps the leading term exact.
  const double result = k * kLn2High + (f - (s * (f - tail) - k * kLn2Low));
  const double limit = x == 0 ? -kInfinity : kMissing;
  return x > 0 ? (x < kInfinity ? result : x) : limit;
}

[[gnu::always_inline]] inline double log2(double x) { return log(x) * (1 / kLn2); }

/// ln(1 + x) for a finite x > -1. The second term restores what rounding 1 + x lost.
[[gnu::always_inline]] inline double log1p(double x) {
  const double sum = 1 + x;
  return log(sum) + (x - (sum - 1)) / sum;
}

/// For a positive base, or for 0 with a positive exponent.
[[gnu::always_inline]] inline double pow(double base, double exponent) {
  return exp(exponent * log(base));
}

/// 1 - e^-x for x >= 0, with a relative error under 1e-12 however small x is.
[[gnu::always_inline]] inline double exp_complement(double x) {
  return x < 1e-3 ? x * (1 - x * (1. / 2 - x * (1. / 6 - x * (1. / 24)))) : 1 - bounded_exp(-x);
}

/// 1 / (1 + e^-x).
[[gnu::always_inline]] inline double logistic(double x) { return 1 / (1 + exp(-x)); }

/// ln(1 + e^x), without overflow.
[[gnu::always_inline]] inline double softplus(double x) {
  return max(x, 0) + log1p(exp(-std::fabs(x)));
}

/// `ordered_bits` for comparing: signed, as vector instructions want it, and with -0 equal to 0.
[[gnu::always_inline]] inline i64 order_key(double value) {
  return i64(ordered_bits(value + 0.0) ^ kSignBit);
}

[[gnu::always_inline]] inline double from_order_key(i64 key) {
  return from_ordered_bits(u64(key) ^ kSignBit);
}

}  // namespace bocage::math
