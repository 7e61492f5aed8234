#include "predict/per_row_scorer.h"

#include "predict/inputs.h"
#include "predict/walk.h"

namespace bocage {
namespace {

u32 next_node(const Tree& tree, u32 node, double value) {
  const u8 flags = tree.flags[node];
  bool left = is_left_of(tree.threshold[node], flags, value);
  if (flags & ModelInputs::kReadingFlags) [[unlikely]] {
    left = tree.goes_left(node, value);
  }
  return u32(tree.child[node] + !left);
}

/// Calls visit(tree index, leaf node) in the order of the trees.
template <class Row, class Visit>
void visit_leaves(std::span<const Tree> trees, const Row& value_of, const Visit& visit) {
  walk_together(
      {0, trees.size()}, [](size_t) { return u32{0}; },
      [&](size_t t, u32 node) { return trees[t].is_leaf(node); },
      [&](size_t t, u32 node) {
        return next_node(trees[t], node, value_of(trees[t].feature[node]));
      },
      visit);
}

/// Calls visit(row, leaf node) for some rows of a dense table.
template <class Visit>
void visit_leaves(const Tree& tree, const Column* columns, Range rows, const Visit& visit) {
  walk_together(
      rows, [](size_t) { return u32{0}; }, [&](size_t, u32 node) { return tree.is_leaf(node); },
      [&](size_t row, u32 node) { return next_node(tree, node, columns[tree.feature[node]][row]); },
      visit);
}

class PerRowScorer final : public Scorer {
 public:
  PerRowScorer(const Ensemble& ensemble, const PackedTrees* packed, const Table& table)
      : ensemble_(ensemble), packed_(packed), table_(table), absent_(absent_value(ensemble)) {
    // A very wide row is read in place. A sparse one is searched, which is slow, but its buffer is
    // filled only once for all rows.
    const size_t widest = ensemble.trees.size() * (table.is_sparse() ? 256 * table.rows : 16);
    if (table.features <= widest) row_.assign(table.features, absent_);
  }

  void add_trees(Range rows, Range range, Planes<double> scores) override {
    if (packed_ && !row_.empty() && !walks_rows_together(rows, range)) {
      for (size_t i = 0; i < rows.size(); ++i) {
        lay_out(rows.begin + i);
        packed_->add_to_row(range, row_.data(), {scores.data + i, scores.stride});
      }
      return;
    }
    const Tree* trees = ensemble_.trees.data() + range.begin;
    walk(rows, range, [&](size_t i, size_t t, i32 node) { add_leaf(trees[t], node, scores, i); });
  }

  void find_leaves(Range rows, Range range, Planes<i32> leaves) override {
    walk(rows, range, [&](size_t i, size_t t, i32 node) { leaves[i][t] = node; });
  }

 private:
  /// A few trees are too few walks to keep the processor busy while each waits for its loads.
  bool walks_rows_together(Range rows, Range trees) const {
    return !table_.is_sparse() && rows.size() > trees.size();
  }

  /// Calls visit(row, tree, leaf node), with both counted from the start of their range.
  template <class Visit>
  void walk(Range rows, Range range, const Visit& visit) {
    const auto trees = std::span(ensemble_.trees).subspan(range.begin, range.size());
    if (walks_rows_together(rows, range)) {
      for (size_t t = 0; t < trees.size(); ++t) {
        visit_leaves(trees[t], table_.columns.data(), rows,
                     [&](size_t row, i32 node) { visit(row - rows.begin, t, node); });
      }
      return;
    }
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const auto visit_row = [&](size_t t, i32 node) { visit(row - rows.begin, t, node); };
      if (row_.empty()) {
        visit_leaves(
            trees, [&](i32 feature) { return value_at(table_, row, feature, absent_); }, visit_row);
      } else {
        lay_out(row);
        visit_leaves(
            trees, [values = row_.data()](i32 feature) { return values[feature]; }, visit_row);
      }
    }
  }

  void lay_out(size_t row) {
    if (!table_.is_sparse()) {
      for (size_t f = 0; f < row_.size(); ++f) row_[f] = table_.columns[f][row];
      return;
    }
    const SparseRows& sparse = table_.sparse;
    for (size_t k = laid_.begin; k < laid_.end; ++k) row_[sparse.features[k]] = absent_;
    laid_ = sparse.entries(row);
    for (size_t k = laid_.begin; k < laid_.end; ++k) row_[sparse.features[k]] = sparse.values[k];
  }

  const Ensemble& ensemble_;
  const PackedTrees* packed_;
  const Table& table_;
  double absent_;
  std::vector<double> row_;
  Range laid_;  // the sparse entries that row_ holds
};

}  // namespace

void add_trees_to_row(std::span<const Tree> trees, const PackedTrees* packed, const double* row,
                      Planes<double> scores) {
  if (packed) return packed->add_to_row({0, trees.size()}, row, scores);
  const auto value_of = [row](i32 feature) { return row[feature]; };
  visit_leaves(trees, value_of, [&](size_t t, i32 node) {
    const Tree& tree = trees[t];
    if (!tree.is_linear()) return add_leaf(tree, node, scores, 0);
    scores[tree.first_output][0] += tree.weight * tree.linear_value(tree.child[node], value_of);
  });
}

std::unique_ptr<Scorer> make_per_row_scorer(const Ensemble& ensemble, const PackedTrees* packed,
                                            const Table& table) {
  return std::make_unique<PerRowScorer>(ensemble, packed, table);
}

}  // namespace bocage
