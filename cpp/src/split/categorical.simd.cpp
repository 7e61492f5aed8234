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

BOCAGE_SIMD_END
