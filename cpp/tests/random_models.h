// Random ensembles and tables that use every kind of split, with values that land on thresholds.
#pragma once

#include <cmath>

#include "base/random.h"
#include "base/table.h"
#include "model/ensemble.h"

namespace bocage::testing {

struct ModelShape {
  size_t features = 7;
  size_t rounds = 6;
  size_t leaves = 20;
  size_t outputs = 1;
  u32 width = 1;
  u32 grid = 12;       // thresholds, and values, are tenths in a run this long around 0
  bool plain = false;  // numeric splits only, with zero as a number
};

inline double grid_value(RandomStream& random, const ModelShape& shape) {
  return (double(random.below(shape.grid)) - shape.grid / 2) / 10;
}

inline void make_random_split(RandomStream& random, const ModelShape& shape, Tree& tree,
                              size_t node) {
  tree.feature[node] = i32(random.below(u32(shape.features)));
  tree.threshold[node] = random.below(40) == 0 ? kInfinity : grid_value(random, shape);
  tree.flags[node] = u8(random.below(2) * kMissingLeft);
  if (shape.plain) return;
  if (random.below(8) == 0) tree.flags[node] |= kZeroIsMissing;
  if (tree.feature[node] % 3 != 0 || random.below(10) == 0) return;
  tree.flags[node] |= kCategorical;
  tree.threshold[node] = double(tree.set_starts.size() - 1);
  for (i32 code = 0, end = i32(random.below(100)); code < end; ++code) {
    if (random.below(2)) tree.categories.push_back(code);
  }
  tree.set_starts.push_back(u32(tree.categories.size()));
}

inline Tree random_tree(RandomStream& random, const ModelShape& shape, size_t leaves) {
  const size_t nodes = 2 * leaves - 1;
  Tree tree;
  tree.feature.assign(nodes, kLeaf);
  tree.child.resize(nodes);
  tree.threshold.resize(nodes);
  tree.flags.resize(nodes);
  tree.gain.resize(nodes);
  tree.width = shape.width;
  tree.weight = 0.5 + random.uniform();
  std::vector<size_t> open = {0};
  for (size_t next = 1; next < nodes; next += 2) {
    size_t& node = open[random.below(u32(open.size()))];
    make_random_split(random, shape, tree, node);
    tree.child[node] = i32(next);
    node = next;
    open.push_back(next + 1);
  }
  for (size_t leaf = 0; leaf < leaves; ++leaf) tree.child[open[leaf]] = i32(leaf);
  for (size_t k = 0; k < leaves * shape.width; ++k) tree.values.push_back(random.uniform() - 0.5);
  for (size_t node = 0; node < nodes; ++node) {
    tree.count.push_back(random.below(6));
    tree.hessian.push_back(float(random.uniform()));
  }
  return tree;
}

/// The second tree is a single leaf.
inline Ensemble random_ensemble(u64 seed, const ModelShape& shape) {
  RandomStream random(seed);
  Ensemble ensemble;
  ensemble.features = shape.features;
  ensemble.trees_per_round = shape.outputs / shape.width;
  for (size_t k = 0; k < shape.outputs; ++k) ensemble.base_scores.push_back(random.uniform());
  for (size_t t = 0; t < shape.rounds * ensemble.trees_per_round; ++t) {
    ensemble.trees.push_back(random_tree(random, shape, t == 1 ? 1 : shape.leaves));
    ensemble.trees.back().first_output = u32(t % ensemble.trees_per_round * shape.width);
  }
  return ensemble;
}

/// The same cells as a dense table and as a sparse one, which leaves out most of the zeros.
template <class Real>
struct RandomRows {
  RandomRows(u64 seed, const ModelShape& shape, size_t rows, bool missing = true) {
    const double odd[] = {missing ? kMissing : 1, kInfinity, -kInfinity, -0.0, 1e10, -1e-50};
    RandomStream random(seed);
    for (size_t k = 0; k < rows * shape.features; ++k) {
      const size_t feature = k % shape.features, kind = random.below(16);
      const double usual = feature % 3 == 0 && kind > 5 && !shape.plain ? random.below(110)
                                                                        : grid_value(random, shape);
      cells.push_back(Real(kind == 0 ? odd[random.below(6)] : kind < 4 ? 0 : usual));
      stored.push_back(kind != 1 && kind != 2);
      if (stored.back()) {
        entries.push_back(cells.back());
        entry_features.push_back(i32(feature));
      }
      if (feature + 1 == shape.features) starts.push_back(i64(entries.size()));
    }
    const NumberType type = sizeof(Real) == 4 ? NumberType::f32 : NumberType::f64;
    dense = sparse = {rows, shape.features, {}, {}};
    for (size_t feature = 0; feature < shape.features; ++feature) {
      dense.columns.push_back(
          {&cells[feature], std::ptrdiff_t(shape.features * sizeof(Real)), type});
    }
    sparse.sparse = {starts, entry_features, {entries.data(), sizeof(Real), type}};
  }

  /// A row of `table`, as `ensemble` should read it.
  std::vector<double> row(const Ensemble& ensemble, const Table& table, size_t index) const {
    std::vector<double> values;
    for (size_t k = index * table.features; k < (index + 1) * table.features; ++k) {
      const bool absent = table.is_sparse() && !stored[k];
      values.push_back(absent && ensemble.absent_is_missing ? kMissing : double(cells[k]));
    }
    return values;
  }

  std::vector<Real> cells, entries;
  std::vector<bool> stored;
  std::vector<i32> entry_features;
  std::vector<i64> starts = {0};
  Table dense, sparse;
};

}  // namespace bocage::testing
