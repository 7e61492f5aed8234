// The rows of each node of the growing tree, with their quantised gradients.
//
// Rows are cut into stripes, each partitioned on its own. So threads never meet while partitioning,
// and a stripe's working set stays in cache.
#pragma once

#include "data/bin_split.h"
#include "stats/quantize.h"

namespace bocage {

class RowPartition {
 public:
  explicit RowPartition(const BinnedMatrix& matrix);

  /// Puts the sampled rows in node 0, narrow if that is precise enough and otherwise wide.
  Quantized start(const RowGradients& gradients, Collective& ranks);

  RowForm form() const { return form_; }

  /// Notes a split. Rows move only in `divide`, since the last leaves never need them to.
  void record(i32 node, i32 left, u32 larger_side, BinSplit split);

  void divide(std::span<const i32> nodes);

  size_t rows_in(i32 node) const;

  /// Replaces `pieces` with part `part` of the node's rows cut into `parts`.
  void list_items(i32 node, size_t part, size_t parts,
                  std::vector<std::span<const RowItem>>& pieces) const;

  /// Writes the leaf of every sampled row. `tree` has all the recorded splits, or the upper ones.
  void write_leaves(const Tree& tree, std::span<u32> leaf_of_row);

 private:
  struct Node {
    i32 left = 0;  // 0 while it is a leaf
    u8 larger_side = 0;
    bool holds_rows = false;
    BinSplit split;
  };

  /// Positions in `items_`, for each node.
  struct alignas(64) Stripe {
    Range rows;
    std::vector<Range> segments;
  };

  NarrowTotals fill_items(const RowGradients& gradients, const FixedScale& scale,
                          Collective& ranks);
  Quantized start_wide(const RowGradients& gradients, Collective& ranks);
  std::span<const RowItem> items_of(i32 node, const Stripe& stripe) const;

  Buffer<RowItem> items_;
  std::vector<Buffer<RowItem>> spares_;  // by thread
  Buffer<FixedSums> row_sums_;
  Buffer<u8> marks_;
  size_t fewest_narrow_rows_;
  RowForm form_;
  std::vector<Node> nodes_;
  std::vector<Stripe> stripes_;
};

}  // namespace bocage
