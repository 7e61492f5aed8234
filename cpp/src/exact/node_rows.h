// Which rows are in which node, whether they were sampled or not.
#pragma once

#include "exact/presorted.h"
#include "model/tree.h"
#include "split/split.h"

namespace bocage::exact {

/// It reads the table and not the sorted columns, so it can follow a split that another rank found.
class NodeRows {
 public:
  NodeRows(const Table& table, std::span<const u32> categories);

  void restart();

  void apply(std::span<const AppliedSplit> splits);

  /// Holds for the rows of the nodes that were last split.
  const RowBits& goes_left();

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) const;

 private:
  struct Node {
    Range rows;
    i32 left_child = 0;
  };

  void choose_sides(const Split& split, std::span<const u32> rows);
  size_t partition(Range range);

  const Table& table_;
  std::span<const u32> categories_;
  Buffer<u32> rows_;  // each node's are a run of these
  Buffer<u32> spare_;
  Buffer<u8> is_left_;  // by row; bytes, since threads write them at once
  RowBits left_bits_;
  std::vector<Node> nodes_;
  std::vector<Range> split_last_;
  size_t rows_split_last_ = 0;
};

/// Packs a byte for each row into `bits`.
void pack_bits(std::span<const u8> flags, RowBits& bits);

}  // namespace bocage::exact
