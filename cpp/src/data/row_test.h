// A split, restated for the codes of the column that holds its feature.
#pragma once

#include <optional>

#include "data/binned_matrix.h"
#include "model/tree.h"

namespace bocage {

class RowTest {
 public:
  RowTest() = default;

  /// `categories` is empty for a numeric split.
  RowTest(const BinnedMatrix& matrix, size_t feature, double threshold,
          std::span<const i32> categories, bool missing_left);

  /// Empty if the node's split does not fall between bins, as in a model from other data.
  static std::optional<RowTest> of_node(const BinnedMatrix& matrix, const Tree& tree, size_t node);

  /// Calls `use` with a function from a row to 1 for right and 0 for left, good for rows in `span`.
  /// A sparse column needs `marks`: a zero byte for each row of `span`, which is left as it was.
  template <class Use>
  void with_side_of_row(Range span, u8* marks, const Use& use) const {
    const u8* sides = sides_.data();
    if (bytes_ != nullptr)
      return use([sides, codes = bytes_](u32 row) { return sides[codes[row]]; });
    if (words_ != nullptr)
      return use([sides, codes = words_](u32 row) { return sides[codes[row]]; });
    const Range entries = entries_in(span);
    const u8 usual = usual_side_;
    for (size_t i = entries.begin; i < entries.end; ++i) {
      marks[sparse_->rows[i] - span.begin] = sides[sparse_->bins[i]] ^ usual;
    }
    use([marks, usual, first = span.begin](u32 row) { return u8(marks[row - first] ^ usual); });
    for (size_t i = entries.begin; i < entries.end; ++i) marks[sparse_->rows[i] - span.begin] = 0;
  }

 private:
  Range entries_in(Range span) const;

  const u8* bytes_ = nullptr;
  const u16* words_ = nullptr;
  const SparseColumn* sparse_ = nullptr;
  std::vector<u8> sides_;  // by code
  u8 usual_side_ = 0;      // of the common bin
};

/// Moves `items` to `to`, those that go left from its front and the others from its back, and
/// returns how many went left. It takes no branch on the side, which no predictor could guess.
template <class Item, class Side>
size_t partition_items(std::span<const Item> items, Item* to, const Side& side_of) {
  Item* left = to;
  std::ptrdiff_t gap =
      std::ptrdiff_t(items.size()) - 1;  // from `left` to the next place on the right
  for (const Item item : items) {
    const std::ptrdiff_t goes_right = side_of(item);
    left[gap & -goes_right] = item;
    left += 1 - goes_right;
    --gap;
  }
  return size_t(left - to);
}

}  // namespace bocage
