#include <doctest/doctest.h>

#include "base/buffer.h"
#include "base/parallel.h"
#include "brute_force.h"
#include "exact/exact_finder.h"
#include "grow/grower.h"

using namespace bocage;
using namespace bocage::testing;

namespace {

constexpr double kL2 = 1.5;

struct ExactData {
  ExactData(size_t rows, bool with_category, bool subsample)
      : table(rows, 11, with_category), gradients(rows), hessians(rows), leaf_of_row(rows) {
    RandomStream random(2);
    for (u32 row = 0; row < rows; ++row) {
      gradients[row] = float(0.5 - table.signal[row]);
      hessians[row] = float(0.5 + random.uniform());
      if (subsample) sampled.push_back(random.below(3) > 0);
      if (!subsample || sampled.back()) root.push_back(row);
    }
    config.max_depth = 6;
    config.penalty.l2 = kL2;
    config.penalty.min_child_rows = 2;
  }

  /// Grows twice with one finder, since the first tree must leave nothing behind.
  Tree grow(const Table& from, Range own_features = {0, MixedTable::kFeatures}) {
    const auto finder = make_exact_finder(from, table.categories, config, own_features);
    const RowGradients values{
        from.rows, {0, from.rows}, {gradients.data(), 1, 8}, {hessians.data(), 1, 2}, sampled};
    Tree tree;
    for (int round = 0; round < 2; ++round) {
      tree = grow_tree(*finder, config, finder->start(values, {}), from.features, {}, 0);
      finder->find_leaves(tree, leaf_of_row);
    }
    return tree;
  }

  double saving(const RowList& rows) const {
    double gradient = 0, hessian = kL2;
    for (const u32 row : rows) {
      gradient += gradients[row];
      hessian += hessians[row];
    }
    return gradient * gradient / hessian;
  }

  void check_leaves(const Tree& tree) const {
    std::vector<u32> walked;
    for (size_t row = 0; row < leaf_of_row.size(); ++row) {
      walked.push_back(
          tree.child[tree.find_leaf([&](size_t f) { return table.dense.at(row, f); })]);
    }
    CHECK(walked == leaf_of_row);
  }

  MixedTable table;
  Buffer<float> gradients, hessians;
  std::vector<u8> sampled;
  RowList root;
  std::vector<u32> leaf_of_row;
  TreeConfig config;
};

}  // namespace

TEST_CASE("every exact split is the best that brute force finds, in every growth order") {
  for (const Growth growth : {Growth::level_wise, Growth::leaf_wise, Growth::depth_first}) {
    for (const bool subsample : {false, true}) {
      ExactData data(300, false, subsample);
      data.config.growth = growth;
      const Tree tree = data.grow(data.table.dense);
      const std::vector<RowList> rows = rows_by_node(tree, data.table.dense, data.root);
      REQUIRE(tree.size() > 30);
      for (size_t node = 0; node < tree.size(); ++node) {
        REQUIRE(tree.count[node] == rows[node].size());
        if (tree.is_leaf(node)) continue;
        const auto gain = [&, before = data.saving(rows[node])](size_t, auto& left, auto& right) {
          if (std::min(left.size(), right.size()) < 2) return -kInfinity;
          return data.saving(left) + data.saving(right) - before;
        };
        const size_t child = tree.child[node];
        CHECK(gain(0, rows[child], rows[child + 1]) ==
              doctest::Approx(best_gain(data.table, rows[node], gain)).epsilon(1e-6));
      }
      data.check_leaves(tree);
    }
  }
}

TEST_CASE("exact trees with categories are the same sparse or dense, on any threads") {
  for (const size_t max_one_hot : {1, 8}) {
    ExactData data(9000, true, true);
    data.config.categories.max_one_hot = max_one_hot;
    const Tree tree = data.grow(data.table.dense);
    CHECK(!tree.categories.empty());
    data.check_leaves(tree);
    const std::vector<RowList> rows = rows_by_node(tree, data.table.dense, data.root);
    for (size_t node = 0; node < tree.size(); ++node) CHECK(tree.count[node] == rows[node].size());
    with_threads(7, [&] { CHECK(same_trees(tree, data.grow(data.table.sparse))); });
  }
}

TEST_CASE("the exact finder finds the leaves of a pruned tree") {
  ExactData data(300, true, true);
  const size_t unpruned = data.grow(data.table.dense).size();
  data.config.prune = true;
  data.config.penalty.min_gain = 1;
  const Tree tree = data.grow(data.table.dense);
  CHECK(tree.size() < unpruned);
  data.check_leaves(tree);
}

TEST_CASE("the exact finder searches only its own features") {
  ExactData data(300, false, false);
  const Tree tree = data.grow(data.table.dense, {1, 3});
  CHECK(std::set(tree.feature.begin(), tree.feature.end()) == std::set{kLeaf, 1, 2});
}
