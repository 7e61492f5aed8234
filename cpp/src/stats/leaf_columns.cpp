#include "stats/leaf_columns.h"

#include <utility>

namespace bocage {
namespace {

// A block's part of the table should stay in the cache, and its leaves should get long runs.
constexpr size_t kLeastBlockRows = 4096;
constexpr size_t kBlockRowsForLeaf = 64;

void read_run(const Table& table, std::span<const i32> features, const RowGradients& gradients,
              const LeafRun& run) {
  const size_t count = run.rows.size();
  double* gradient = run.columns[LeafRun::kGradients];
  double* hessian = run.columns[LeafRun::kHessians];
  for (size_t i = 0; i < count; ++i) {
    gradient[i] = gradients.gradients.values[run.rows[i]];
    hessian[i] = gradients.hessians.values[run.rows[i]];
  }
  if (!gradients.sampled.empty()) {
    constexpr double kUnlessSampled[2] = {kMissing, 0};
    for (size_t i = 0; i < count; ++i)
      gradient[i] += kUnlessSampled[gradients.sampled[run.rows[i]]];
  }
  std::fill(gradient + count, gradient + run.columns.stride, kMissing);

  for (size_t term = 0; term < run.terms; ++term) {
    double* column = run.columns[LeafRun::kFirstTerm + term];
    if (table.is_sparse()) {
      for (size_t i = 0; i < count; ++i) column[i] = table.at(run.rows[i], features[term]);
    } else {
      table.columns[features[term]].read(run.rows, column);
    }
  }
}

}  // namespace

void LeafColumns::gather(const Table& table, const Tree& tree, const RowGradients& gradients,
                         std::span<const u32> leaf_of_row, Visit visit) {
  term_starts_ = tree.term_starts;
  term_features_ = tree.term_features;
  const size_t block_rows = std::max(kLeastBlockRows, kBlockRowsForLeaf * tree.values.size());
  blocks_.resize(divide_up(leaf_of_row.size(), block_rows));
  parallel_blocks(leaf_of_row.size(), block_rows, [&](Range rows, size_t thread) {
    Block& block = blocks_[rows.begin / block_rows];
    sort_into_runs(block, rows, leaf_of_row);
    for (const LeafRun& run : block.runs) {
      read_run(table, std::span(term_features_).subspan(term_starts_[run.leaf]), gradients, run);
      visit(run, thread);
    }
  });
}

void LeafColumns::sort_into_runs(Block& block, Range rows, std::span<const u32> leaf_of_row) const {
  std::vector<u32> ends(term_starts_.size() - 1);
  for (size_t row = rows.begin; row < rows.end; ++row) ++ends[leaf_of_row[row]];
  u32 total = 0;
  for (u32& end : ends) total += std::exchange(end, total);
  block.rows.resize(total);
  for (size_t row = rows.begin; row < rows.end; ++row) {
    block.rows[ends[leaf_of_row[row]]++] = u32(row);
  }

  block.runs.clear();
  const auto cells_of = [](const LeafRun& run) {
    return (LeafRun::kFirstTerm + run.terms) * run.columns.stride;
  };
  size_t cells = 0;
  for (size_t leaf = 0, begin = 0; leaf < ends.size(); ++leaf) {
    while (begin < ends[leaf]) {
      const size_t count = std::min(LeafRun::kMostRows, ends[leaf] - begin);
      block.runs.push_back({leaf,
                            term_starts_[leaf + 1] - term_starts_[leaf],
                            {&block.rows[begin], count},
                            {nullptr, round_up(count, LeafRun::kPadding)}});
      cells += cells_of(block.runs.back());
      begin += count;
    }
  }
  if (block.cells.size() < cells) block.cells = Buffer<double>(cells + cells / 4);
  double* next = block.cells.data();
  for (LeafRun& run : block.runs) run.columns.data = std::exchange(next, next + cells_of(run));
}

void LeafColumns::for_each_run(Visit visit) const {
  parallel_for(blocks_.size(), [&](size_t block, size_t thread) {
    for (const LeafRun& run : blocks_[block].runs) visit(run, thread);
  });
}

/// The operations of Tree::linear_value in the same order, and so the same bits.
void LeafColumns::add_to(const Tree& tree, double* scores) const {
  for_each_run([&](const LeafRun& run, size_t) {
    double sums[LeafRun::kMostRows];
    std::fill_n(sums, run.columns.stride, tree.intercepts[run.leaf]);
    const i32* gathered = term_features_.data() + term_starts_[run.leaf];
    const Range terms = tree.terms(run.leaf);
    for (size_t term = terms.begin, column = 0; term < terms.end; ++term) {
      while (gathered[column] != tree.term_features[term]) ++column;
      add_term(tree.slopes[term], {run.columns[LeafRun::kFirstTerm + column], run.columns.stride},
               sums);
    }
    const double constant = tree.values[run.leaf], weight = tree.weight;
    for (size_t i = 0; i < run.rows.size(); ++i) {
      scores[run.rows[i]] += weight * (std::isfinite(sums[i]) ? sums[i] : constant);
    }
  });
}

}  // namespace bocage
