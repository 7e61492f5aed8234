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

  /// Calls `use` with a function from a row to its side, 0 for left and -1 for right, good for rows
  /// in `span`. A sparse column needs `marks`: a zero byte for each row of `span`, which is left as
  /// it was.
  template <class Use>
  void with_side_of_row(Range span, u8* marks, const Use& use) const {
    const i8* sides = sides_.data();
    if (bytes_ != nullptr)
      return use([sides, codes = bytes_](u32 row) { return sides[codes[row]]; });
    if (words_ != nullptr)
      return use([sides, codes = words_](u32 row) { return sides[codes[row]]; });
    const Range entries = entries_in(span);
    const i8 usual = usual_side_;
    for (size_t i = entries.begin; i < entries.end; ++i) {
      marks[sparse_->rows[i] - span.begin] = sides[sparse_->bins[i]] ^ usual;
    }
    use([marks, usual, first = span.begin](u32 row) { return i8(marks[row - first] ^ usual); });
    for (size_t i = entries.begin; i < entries.end; ++i) marks[sparse_->rows[i] - span.begin] = 0;
  }

 private:
  Range entries_in(Range span) const;

  const u8* bytes_ = nullptr;
  const u16* words_ = nullptr;
  const SparseColumn* sparse_ = nullptr;
  std::vector<i8> sides_;  // by code
  i8 usual_side_ = 0;      // of the common bin
};

/// Moves `items` to `to`, those that go left from its front and the others from its back, and
/// returns how many went left. It takes no branch on the side, which no predictor could guess.
template <class Item, class Side>
size_t partition_items(std::span<const Item> items, Item* to, const Side& side_of) {
  Item* left = to;
  auto gap = std::ptrdiff_t(items.size());  // the places still free
#pragma GCC unroll 4
  for (const Item& item : items) {
    const std::ptrdiff_t side = side_of(item);
    std::memcpy(left + (--gap & side), &item, sizeof item);
    left += 1 + side;
  }
  return size_t(left - to);
}

}  // namespace bocage
