#include "base/partition.h"

#include <array>

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

#if BOCAGE_VECTOR_BYTES > 16
using Words = Vector<u64>;
constexpr size_t kWidth = kLanes<u64>;
constexpr unsigned kAllLanes = (1u << kWidth) - 1;
#endif

#if BOCAGE_VECTOR_BYTES == 64
/// Moves the chosen lanes to the front.
inline Words compress(Words items, unsigned chosen) {
  return Words(_mm512_maskz_compress_epi64(__mmask8(chosen), __m512i(items)));
}
#elif BOCAGE_VECTOR_BYTES == 32
inline Words compress(Words items, unsigned chosen) {
  // For each choice, the 32-bit halves to fetch.
  alignas(32) static constexpr auto kOrders = [] {
    std::array<std::array<u64, kWidth>, kAllLanes + 1> orders{};
    for (size_t choice = 0; choice <= kAllLanes; ++choice) {
      for (u64 lane = 0, next = 0; lane < kWidth; ++lane) {
        if (choice >> lane & 1) orders[choice][next++] = 2 * lane | (2 * lane + 1) << 32;
      }
    }
    return orders;
  }();
  return Words(_mm256_permutevar8x32_epi32(__m256i(items), __m256i(load(kOrders[chosen].data()))));
}
#endif

template <class SideOfRow>
size_t partition(const SideOfRow side_of, u32 front_side, std::span<RowItem> items,
                 RowItem* spare) {
  const RowItem *item = items.data(), *end = item + items.size();
  RowItem *front = items.data(), *back = spare;
#if BOCAGE_VECTOR_BYTES > 16
  const unsigned flip = front_side == 1 ? kAllLanes : 0;
  for (; item + kWidth <= end; item += kWidth) {
    unsigned right = 0;
    for (size_t lane = kWidth; lane-- > 0;) right = 2 * right + side_of(item[lane].row);
    const unsigned to_back = right ^ flip, moved = unsigned(std::popcount(to_back));
    const Words run = load(reinterpret_cast<const u64*>(item));
    store(front, compress(run, to_back ^ kAllLanes));
    store(back, compress(run, to_back));
    front += kWidth - moved;
    back += moved;
  }
#endif
  for (; item < end; ++item) {
    const u32 to_back = side_of(item->row) ^ front_side;
    *back = *front = *item;
    front += 1 - to_back;
    back += to_back;
  }
  std::copy(spare, back, front);
  return size_t(front - items.data());
}

}  // namespace

size_t partition_items(const RowSides& sides, u32 front_side, std::span<RowItem> items,
                       RowItem* spare) {
  const auto by = [&](auto side_of) { return partition(side_of, front_side, items, spare); };
  if (sides.stride != 1) return by([sides](u32 row) { return sides.of(row); });
  if (sides.bytes != nullptr)
    return by([sides](u32 row) { return sides.side_of_code[sides.bytes[row]]; });
  return by([sides](u32 row) { return sides.side_of_code[sides.words[row]]; });
}

BOCAGE_SIMD_END
