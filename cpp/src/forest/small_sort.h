#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

inline constexpr size_t kSmallSortBits = 7;
inline constexpr size_t kSmallSortSize = size_t{1} << kSmallSortBits;

/// Writes the place of each of at most kSmallSortSize codes in their sorted order, by comparing
/// all pairs: quadratic, but in SIMD lanes and without a branch. Each `code - base` must fit in
/// 31 - kSmallSortBits bits. Both arrays are padded like a Buffer.
BOCAGE_KERNEL(void, place_few_codes, (const u32* codes, size_t count, u32 base, u32* places));

}  // namespace bocage
