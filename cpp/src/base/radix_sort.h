// A stable radix sort that spends no pass on bits in which the keys all agree.
#pragma once

#include <array>
#include <bit>

#include "base/parallel.h"
#include "base/types.h"

namespace bocage {

/// Sorts by `key_of(item)`, of which only the bits set in `varying` may differ between items.
/// `spare` has room for as many items. Returns whichever of the two arrays holds the result.
template <class T, class KeyOf>
T* radix_sort(std::span<T> items, T* spare, u64 varying, const KeyOf& key_of) {
  constexpr int kWidestDigit = 11;
  constexpr size_t kSlowPass = 1 << 20;
  T* from = items.data();
  if (varying == 0) return from;
  const size_t count = items.size();
  const int bits = int(std::bit_width(varying)) - std::countr_zero(varying);
  // With many more buckets than items, a pass would mostly visit empty buckets.
  const int widest = std::clamp(int(std::bit_width(count)), 4, kWidestDigit);
  const int digit_bits = int(divide_up(bits, divide_up(bits, widest)));
  const u64 mask = (u64{1} << digit_bits) - 1;

  std::array<u32, size_t{1} << kWidestDigit> starts;
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(mask << shift);
    std::fill_n(starts.begin(), mask + 1, 0);
    for (size_t i = 0; i < count; ++i) ++starts[key_of(from[i]) >> shift & mask];
    u32 start = 0;
    for (size_t digit = 0; digit <= mask; ++digit) {
      const u32 size = starts[digit];
      starts[digit] = start;
      start += size;
    }
    for (size_t i = 0; i < count; ++i) spare[starts[key_of(from[i]) >> shift & mask]++] = from[i];
    std::swap(from, spare);
    if (count >= kSlowPass) check_interrupt();
  }
  return from;
}

}  // namespace bocage
