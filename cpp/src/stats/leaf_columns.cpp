#include "stats/leaf_columns.h"

#include <utility>

namespace bocage {
namespace {

// A block's part of the table should stay in the cache, and its leaves should get long runs.
constexpr size_t kUsualBlockRows = 8192;
constexpr size_t kBlockRowsForLeaf = 64;

/// Equal blocks, and as many for each thread. The sums are integers, so blocks do not change them.
size_t block_rows_for(size_t rows, size_t leaves) {
  const size_t least = kBlockRowsForLeaf * leaves;
  const size_t blocks = round_up(divide_up(rows, kUsualBlockRows), thread_count());
  return std::max(least, divide_up(rows, std::max<size_t>(blocks, 1)));
}

/// A counting sort. Returns where each leaf's rows end. Neighbouring rows often share a leaf, so
/// several parts of the block go in step, each with counters of its own.
std::vector<u32> sort_by_leaf(Range rows, const u32* leaf_of_row, size_t leaves, u32* sorted) {
  constexpr size_t kParts = 4;
  std::vector<u32> counters(leaves * kParts);
  const auto for_each_row = [&, first = counters.data()](const auto& visit) {
    const size_t length = rows.size() / kParts;
    for (size_t row = rows.begin; row < rows.begin + length; ++row) {
      for (size_t part = 0; part < kParts; ++part) {
        visit(row + part * length, first[leaf_of_row[row + part * length] * kParts + part]);
      }
    }
    for (size_t row = rows.begin + kParts * length; row < rows.end; ++row) {
      visit(row, first[leaf_of_row[row] * kParts + kParts - 1]);
    }
  };
  for_each_row([](size_t, u32& count) { ++count; });
  u32 total = 0;
  for (u32& counter : counters) total += std::exchange(counter, total);
  for_each_row([sorted](size_t row, u32& next) { sorted[next++] = u32(row); });
  std::vector<u32> ends(leaves);
  for (size_t leaf = 0; leaf < leaves; ++leaf) ends[leaf] = counters[leaf * kParts + kParts - 1];
  return ends;
}

void read_derivatives(const RowGradients& gradients, const LeafRun& run) {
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
}

struct Term {
  i32 feature;
  u32 leaf;
  u32 place;  // among the leaf's terms
};

/// In this order, a block's part of each feature is brought into the nearest cache only once.
std::vector<Term> terms_by_feature(const Tree& tree) {
  std::vector<Term> terms;
  terms.reserve(tree.term_features.size());
  for (u32 leaf = 0; leaf < tree.values.size(); ++leaf) {
    const Range own = tree.terms(leaf);
    for (u32 place = 0; place < own.size(); ++place) {
      terms.push_back({tree.term_features[own.begin + place], leaf, place});
    }
  }
  std::ranges::sort(terms, {}, &Term::feature);
  return terms;
}

void read_term(const Table& table, Term term, const LeafRun& run) {
  double* column = run.columns[LeafRun::kFirstTerm + term.place];
  if (!table.is_sparse()) return table.columns[term.feature].read(run.rows, column);
  for (size_t i = 0; i < run.rows.size(); ++i) column[i] = table.at(run.rows[i], term.feature);
}

}  // namespace

void LeafColumns::gather(const Table& table, const Tree& tree, const RowGradients& gradients,
                         std::span<const u32> leaf_of_row, Visit visit) {
  term_starts_ = tree.term_starts;
  term_features_ = tree.term_features;
  const size_t block_rows = block_rows_for(leaf_of_row.size(), tree.values.size());
  const std::vector<Term> terms = terms_by_feature(tree);
  blocks_.resize(divide_up(leaf_of_row.size(), block_rows));
  parallel_blocks(leaf_of_row.size(), block_rows, [&](Range rows, size_t thread) {
    Block& block = blocks_[rows.begin / block_rows];
    sort_into_runs(block, rows, leaf_of_row);
    for (const LeafRun& run : block.runs) read_derivatives(gradients, run);
    for (const Term term : terms) {
      for (size_t run = block.first_run[term.leaf]; run < block.first_run[term.leaf + 1]; ++run) {
        read_term(table, term, block.runs[run]);
      }
    }
    for (const LeafRun& run : block.runs) visit(run, thread);
  });
}

void LeafColumns::sort_into_runs(Block& block, Range rows, std::span<const u32> leaf_of_row) const {
  block.rows.resize(rows.size());
  const std::vector<u32> ends =
      sort_by_leaf(rows, leaf_of_row.data(), term_starts_.size() - 1, block.rows.data());
  block.runs.clear();
  block.first_run.assign(1, 0);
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
    block.first_run.push_back(u32(block.runs.size()));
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
