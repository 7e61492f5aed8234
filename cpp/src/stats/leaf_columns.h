// What a tree's linear leaves are fitted to, copied so that each leaf's rows are neighbours.
#pragma once

#include "base/buffer.h"
#include "base/isa.h"
#include "base/parallel.h"
#include "base/table.h"
#include "model/tree.h"
#include "stats/row_gradients.h"

namespace bocage {

/// Some rows of one leaf. Its columns are the gradients, the hessians, and each term's feature.
struct LeafRun {
  static constexpr size_t kGradients = 0, kHessians = 1, kFirstTerm = 2;
  static constexpr size_t kMostRows = 256;
  static constexpr size_t kPadding = 8;  // the columns' length is a multiple of this

  size_t leaf;
  size_t terms;
  std::span<const u32> rows;
  Planes<double> columns;  // the gradient is NaN in the padding, and for a row that takes no part
};

/// It takes 8 bytes for each row and column, and keeps them from one tree to the next.
class LeafColumns {
 public:
  using Visit = FunctionRef<void(const LeafRun&, size_t thread)>;

  /// Reads the features of the tree's terms, and visits each run while it is still in the cache.
  void gather(const Table& table, const Tree& tree, const RowGradients& gradients,
              std::span<const u32> leaf_of_row, Visit visit);

  void for_each_run(Visit visit) const;

  /// Adds the weighted tree to the score of each row. It may have lost terms since it was gathered.
  void add_to(const Tree& tree, double* scores) const;

 private:
  struct Block {
    std::vector<u32> rows;  // by leaf
    std::vector<LeafRun> runs;
    std::vector<u32> first_run;  // of each leaf, and then the number of runs
    Buffer<double> cells;
  };

  void sort_into_runs(Block& block, Range rows, std::span<const u32> leaf_of_row) const;

  std::vector<u32> term_starts_;
  std::vector<i32> term_features_;
  std::vector<Block> blocks_;
};

/// Adds slope * column to `sums`, both of which are padded like a run's columns.
BOCAGE_KERNEL(void, add_term, (double slope, std::span<const double> column, double* sums));

}  // namespace bocage
