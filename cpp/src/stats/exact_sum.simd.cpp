#include "stats/exact_sum.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

i32 largest_exponent(std::span<const double> terms) {
  i32 largest = 0;
  for (const double term : terms) {
    const i32 exponent = i32(std::bit_cast<u64>(term) >> 52) & 2047;
    largest = exponent > largest ? exponent : largest;
  }
  return largest;
}

ExactSum::Digits sum_digits(std::span<const double> terms, double scale) {
  // Adding a bias rounds a term to a digit's unit and leaves that digit in the low bits.
  constexpr double kFirst = math::kRoundingBias;
  constexpr double kSecond = kFirst * 0x1p-32;
  constexpr double kThird = kFirst * 0x1p-64;
  u64 first = 0, second = 0, third = 0;
  for (const double term : terms) {
    double rest = term * scale;
    first += std::bit_cast<u64>(rest + kFirst);
    rest -= (rest + kFirst) - kFirst;
    second += std::bit_cast<u64>(rest + kSecond);
    rest -= (rest + kSecond) - kSecond;
    third += std::bit_cast<u64>(rest + kThird);
  }
  const u64 count = terms.size();
  return {i64(first - count * std::bit_cast<u64>(kFirst)),
          i64(second - count * std::bit_cast<u64>(kSecond)),
          i64(third - count * std::bit_cast<u64>(kThird))};
}

BOCAGE_SIMD_END
