#include "exact/presorted.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

using exact::kNewValue;

size_t divide_links(std::span<const u32> links, const u32* row_bits, u32* left, u32* right) {
  // A mark passes on to the next link of each side, so each side remembers if it is owed one.
  u32 left_owed = 1, right_owed = 1;
  size_t done = 0, lefts = 0;
#if BOCAGE_VECTOR_BYTES == 64
  constexpr size_t kStep = kLanes<u32>;
  const auto write = [](__m512i rows, u32 marks, u32 chosen, u32& owed, u32* to) {
    // In this sum a mark carries across the other side's links, and lands on the next chosen one.
    const u32 others = ~chosen & 0xffff;
    const u32 carried = (marks & others) + others + owed;
    owed = carried >> kStep;
    const __m512i marked = _mm512_mask_or_epi32(rows, __mmask16(carried | marks), rows,
                                                _mm512_set1_epi32(i32(kNewValue)));
    // A whole vector may be stored: it ends no later than the block that has just been read.
    store(to, _mm512_maskz_compress_epi32(__mmask16(chosen), marked));
  };
  for (; done + kStep <= links.size(); done += kStep) {
    const Vector<u32> block = load(links.data() + done);
    const Vector<u32> rows = block & ~kNewValue;
    const auto words = Vector<u32>(
        _mm512_mask_i32gather_epi32(__m512i{}, 0xffff, __m512i(rows / 32), row_bits, sizeof(u32)));
    const u32 chosen = _mm512_movepi32_mask(__m512i(words << (31 - rows % 32)));
    const u32 marks = _mm512_movepi32_mask(__m512i(block));
    write(__m512i(rows), marks, chosen, left_owed, left + lefts);
    write(__m512i(rows), marks, ~chosen & 0xffff, right_owed, right + (done - lefts));
    lefts += std::popcount(chosen);
  }
#endif
  for (; done < links.size(); ++done) {
    const u32 link = links[done];
    const u32 is_left = row_bits[(link & ~kNewValue) / 32] >> link % 32 & 1;
    left[lefts] = link | left_owed << 31;
    right[done - lefts] = link | right_owed << 31;
    left_owed = (left_owed | link >> 31) & ~is_left;
    right_owed = (right_owed | link >> 31) & is_left;
    lefts += is_left;
  }
  return lefts;
}

BOCAGE_SIMD_END
