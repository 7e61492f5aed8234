// A split, restated for the codes of the column that holds its feature.
#pragma once

#include <array>
#include <optional>

#include "base/partition.h"
#include "data/binned_matrix.h"
#include "model/tree.h"

namespace bocage {

class BinSplit {
 public:
  BinSplit() = default;

  /// `categories` is empty for a numeric split.
  BinSplit(const BinnedMatrix& matrix, size_t feature, double threshold,
           std::span<const i32> categories, bool missing_left);

  /// Empty if the node's split does not fall between bins, as in a model from other data.
  static std::optional<BinSplit> of_node(const BinnedMatrix& matrix, const Tree& tree, size_t node);

  /// Calls use(RowSides), which is good for the rows of `items`. Those must ascend. A sparse column
  /// needs `marks`: a zero byte for each row of the matrix, which is left as it was.
  template <class Use>
  void with_sides(std::span<const RowItem> items, u8* marks, const Use& use) const {
    if (items.empty()) return;
    if (sparse_ == nullptr) return use(RowSides{bytes_, words_, sides(), stride_});
    const Range entries = entries_in({items.front().row, items.back().row + size_t{1}});
    const u32* rows = sparse_->rows.data();
    const u8* side_of_bin = sides();
    for (size_t i = entries.begin; i < entries.end; ++i)
      marks[rows[i]] = side_of_bin[sparse_->bins[i]] ^ usual_side_;
    const u8 side_of_mark[] = {usual_side_, u8(!usual_side_)};
    use(RowSides{marks, nullptr, side_of_mark});
    for (size_t i = entries.begin; i < entries.end; ++i) marks[rows[i]] = 0;
  }

  /// Partitions the items at `place`, and returns the places of the left and right ones.
  std::array<Range, 2> divide(RowItem* items, Range place, u32 larger_side, u8* marks,
                              RowItem* spare) const;

 private:
  Range entries_in(Range span) const;

  const u8* sides() const { return many_sides_.empty() ? few_sides_.data() : many_sides_.data(); }

  const u8* bytes_ = nullptr;
  const u16* words_ = nullptr;
  size_t stride_ = 1;
  const SparseColumn* sparse_ = nullptr;
  std::array<u8, 256> few_sides_{};  // by code
  std::vector<u8> many_sides_;       // in place of those, for more codes
  u8 usual_side_ = 0;                // of the common bin
};

}  // namespace bocage
