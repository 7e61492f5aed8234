// Doubles as integers of the same order, for sorting by bits.
#pragma once

#include <bit>

#include "base/types.h"

namespace bocage {

inline constexpr u64 kSignBit = u64{1} << 63;

constexpr u64 ordered_bits(double value) {
  const u64 bits = std::bit_cast<u64>(value);
  return bits ^ (u64(i64(bits) >> 63) | kSignBit);
}

constexpr double from_ordered_bits(u64 key) {
  return std::bit_cast<double>(key ^ (u64(i64(~key) >> 63) | kSignBit));
}

}  // namespace bocage
