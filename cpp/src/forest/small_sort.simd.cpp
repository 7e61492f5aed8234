#include "forest/small_sort.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

void place_few_codes(const u32* codes, size_t count, u32 base, u32* places) {
  constexpr size_t kStep = kLanes<i32>;
  // The index in the low bits makes the keys distinct, so no two share a place.
  i32 keys[kSmallSortSize];
  Vector<u32> index;
  for (size_t lane = 0; lane < kStep; ++lane) index[lane] = u32(lane);
  for (size_t first = 0; first < count; first += kStep, index += u32(kStep)) {
    store(keys + first, (load(codes + first) - base) << kSmallSortBits | index);
  }
  for (size_t first = 0; first < count; first += kStep) {
    const Vector<i32> own = load(keys + first);
    Vector<i32> smaller{};
    for (size_t other = 0; other < count; ++other) {
      smaller = own > keys[other] ? smaller + 1 : smaller;
    }
    store(places + first, smaller);
  }
}

BOCAGE_SIMD_END
