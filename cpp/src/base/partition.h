// Dividing a node's rows between its children.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Moves the items for which `goes_left(index)` holds to the front, keeps the order within each
/// side, and returns how many went left. `spare` needs room for all the items. Each item is written
/// to both sides, so that there is no branch for the processor to mispredict.
template <class Item, class GoesLeft>
size_t partition_in_order(std::span<Item> items, Item* spare, const GoesLeft& goes_left) {
  size_t left = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool is_left = goes_left(i);
    items[left] = spare[i - left] = Item(items[i]);
    left += is_left;
  }
  std::copy_n(spare, items.size() - left, items.data() + left);
  return left;
}

/// A row, and what travels with it: its narrow gradient and hessian (see stats/quantize.h).
struct RowItem {
  u32 row;
  i16 gradient;
  u16 hessian;
};

/// A column of codes, and the side that each code goes to: 0 for left and 1 for right.
struct RowSides {
  const u8* bytes = nullptr;  // one of these two is set
  const u16* words = nullptr;
  const u8* side_of_code = nullptr;
  size_t stride = 1;  // codes from one row to the next

  u32 of(u32 row) const {
    return side_of_code[bytes != nullptr ? bytes[row * stride] : words[row * stride]];
  }
};

/// Moves the items of `front_side` to the front, keeps the order within each side, and returns how
/// many those are. The others pass through `spare`, a Buffer as long as `items`, so it is quicker
/// to name the larger side. There is no branch on a row's side, which no predictor could guess.
BOCAGE_KERNEL(size_t, partition_items,
              (const RowSides& sides, u32 front_side, std::span<RowItem> items, RowItem* spare));

}  // namespace bocage
