#include "split/categorical.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

void sort_by_counting(std::span<const u64> keys, u64* sorted) {
  for (const u64 key : keys) {
    size_t smaller = 0;
    for (const u64 other : keys) smaller += other < key;
    sorted[smaller] = key;
  }
}

void strided_minima(std::span<const u64> keys, std::span<u64> minima) {
  u64* __restrict least = minima.data();
  std::copy_n(keys.begin(), minima.size(), least);
  for (size_t first = minima.size(); first < keys.size(); first += minima.size()) {
    const size_t count = std::min(minima.size(), keys.size() - first);
    for (size_t i = 0; i < count; ++i)
      least[i] = keys[first + i] < least[i] ? keys[first + i] : least[i];
  }
}

BOCAGE_SIMD_END
