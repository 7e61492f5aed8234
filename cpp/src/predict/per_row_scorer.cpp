#include "predict/per_row_scorer.h"

#include "predict/inputs.h"

namespace bocage {
namespace {

constexpr size_t kTreesAtOnce = 128;

/// Each pass takes every unfinished tree one level down. Steps in different trees do not wait for
/// one another and a numeric step has no branch, so cache misses overlap and nothing is guessed.
template <class Row>
void walk_together(std::span<const Tree> trees, const Row& value_of, i32* nodes) {
  u32 walking[kTreesAtOnce];
  size_t count = 0;
  for (size_t t = 0; t < trees.size(); ++t) {
    nodes[t] = 0;
    walking[count] = u32(t);
    count += !trees[t].is_leaf(0);
  }
  while (count > 0) {
    size_t kept = 0;
    for (size_t k = 0; k < count; ++k) {
      const u32 t = walking[k];
      const Tree& tree = trees[t];
      const size_t node = nodes[t];
      const double value = value_of(tree.feature[node]);
      const u8 flags = tree.flags[node];
      bool left = (value <= tree.threshold[node]) | ((value != value) & (flags & kMissingLeft));
      if (flags & ModelInputs::kReadingFlags) [[unlikely]] {
        left = tree.goes_left(node, value);
      }
      const i32 next = tree.child[node] + !left;
      nodes[t] = next;
      walking[kept] = t;
      kept += !tree.is_leaf(next);
    }
    count = kept;
  }
}

/// Calls visit(tree index, leaf node) in the order of the trees.
template <class Row, class Visit>
void visit_leaves(std::span<const Tree> trees, const Row& value_of, const Visit& visit) {
  i32 nodes[kTreesAtOnce];
  for (size_t begin = 0; begin < trees.size(); begin += kTreesAtOnce) {
    const size_t count = std::min(kTreesAtOnce, trees.size() - begin);
    walk_together(trees.subspan(begin, count), value_of, nodes);
    for (size_t k = 0; k < count; ++k) visit(begin + k, nodes[k]);
  }
}

class PerRowScorer final : public Scorer {
 public:
  PerRowScorer(const Ensemble& ensemble, const Table& table)
      : ensemble_(ensemble), table_(table), absent_(absent_value(ensemble)) {
    // A very wide row is read in place. A sparse one is searched, which is slow, but its buffer is
    // filled only once for all rows.
    const size_t widest = ensemble.trees.size() * (table.is_sparse() ? 256 * table.rows : 16);
    if (table.features <= widest) row_.assign(table.features, absent_);
  }

  void add_trees(Range rows, Range range, Planes<double> scores) override {
    const auto trees = std::span(ensemble_.trees).subspan(range.begin, range.size());
    for (size_t i = 0; i < rows.size(); ++i) {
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
  const Table& table_;
  double absent_;
  std::vector<double> row_;
  Range laid_;  // the sparse entries that row_ holds
};

}  // namespace

void add_trees_to_row(std::span<const Tree> trees, const double* row, Planes<double> scores) {
  const auto value_of = [row](i32 feature) { return row[feature]; };
  visit_leaves(trees, value_of, [&](size_t t, i32 node) {
    const Tree& tree = trees[t];
    if (!tree.is_linear()) return add_leaf(tree, node, scores, 0);
    scores[tree.first_output][0] += tree.weight * tree.linear_value(tree.child[node], value_of);
  });
}

std::unique_ptr<Scorer> make_per_row_scorer(const Ensemble& ensemble, const Table& table) {
  return std::make_unique<PerRowScorer>(ensemble, table);
}

}  // namespace bocage
