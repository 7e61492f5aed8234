#include "predict/per_row_scorer.h"

#include "predict/inputs.h"
#include "predict/walk.h"

namespace bocage {
namespace {

/// Calls visit(tree index, leaf node) in the order of the trees.
template <class Row, class Visit>
void visit_leaves(std::span<const Tree> trees, const Row& value_of, const Visit& visit) {
  const auto next = [&](size_t t, u32 node) {
    const Tree& tree = trees[t];
    const double value = value_of(tree.feature[node]);
    const u8 flags = tree.flags[node];
    bool left = is_left_of(tree.threshold[node], flags, value);
    if (flags & ModelInputs::kReadingFlags) [[unlikely]] {
      left = tree.goes_left(node, value);
    }
    return u32(tree.child[node] + !left);
  };
  walk_together(
      {0, trees.size()}, [](size_t) { return u32{0}; },
      [&](size_t t, u32 node) { return trees[t].is_leaf(node); }, next, visit);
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
    const auto trees = std::span(ensemble_.trees).subspan(range.begin, range.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (packed_ && !row_.empty()) {
        lay_out(rows.begin + i);
        packed_->add_to_row(range, row_.data(), {scores.data + i, scores.stride});
        continue;
      }
      walk(rows.begin + i, trees, [&](size_t t, i32 node) { add_leaf(trees[t], node, scores, i); });
    }
  }

  void find_leaves(Range rows, Range range, Planes<i32> leaves) override {
    const auto trees = std::span(ensemble_.trees).subspan(range.begin, range.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      walk(rows.begin + i, trees, [&](size_t t, i32 node) { leaves[i][t] = node; });
    }
  }

 private:
  template <class Visit>
  void walk(size_t row, std::span<const Tree> trees, const Visit& visit) {
    if (row_.empty()) {
      return visit_leaves(
          trees, [&](i32 feature) { return value_at(table_, row, feature, absent_); }, visit);
    }
    lay_out(row);
    visit_leaves(trees, [values = row_.data()](i32 feature) { return values[feature]; }, visit);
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
