#include "base/partition.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

namespace {

template <class SideOfRow>
size_t partition(const SideOfRow side_of, u32 front_side, std::span<RowItem> items,
                 RowItem* spare) {
  const RowItem *item = items.data(), *end = item + items.size();
  RowItem *front = items.data(), *back = spare;
#if BOCAGE_VECTOR_BYTES > 16
  constexpr size_t kWidth = kLanes<u64>;
  const unsigned flip = front_side == 1 ? kAllLanes : 0;
  // A block's sides are all found before its items move. Otherwise each load would wait to learn
  // whether the store before it went to the same place.
  constexpr size_t kBlockVectors = 64;
  while (const size_t vectors = std::min(kBlockVectors, size_t(end - item) / kWidth)) {
    unsigned to_back[kBlockVectors];
    for (size_t i = 0; i < vectors; ++i) {
      unsigned right = 0;
      for (size_t lane = kWidth; lane-- > 0;)
        right = 2 * right + side_of(item[i * kWidth + lane].row);
      to_back[i] = right ^ flip;
    }
    for (size_t i = 0; i < vectors; ++i, item += kWidth) {
      const unsigned lanes = to_back[i], moved = unsigned(std::popcount(lanes));
      const Vector<u64> run = load(reinterpret_cast<const u64*>(item));
      store(front, compress(run, lanes ^ kAllLanes));
      store(back, compress(run, lanes));
      front += kWidth - moved;
      back += moved;
    }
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
