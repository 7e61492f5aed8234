#include <doctest/doctest.h>

#include "base/errors.h"
#include "base/limits.h"
#include "model/editing.h"
#include "model/validation.h"

using namespace bocage;

namespace {

Tree blank_tree(size_t nodes) {
  Tree tree;
  tree.feature.assign(nodes, kLeaf);
  tree.child.resize(nodes);
  tree.threshold.resize(nodes);
  tree.flags.resize(nodes);
  tree.count.resize(nodes);
  tree.hessian.resize(nodes);
  tree.gain.resize(nodes);
  tree.values = {1};
  return tree;
}

/// Each split has a leaf on its left and the next split on its right.
Tree chain(size_t depth) {
  Tree tree = blank_tree(2 * depth + 1);
  for (size_t node = 0; node < 2 * depth; node += 2) {
    tree.feature[node] = 0;
    tree.child[node] = i32(node + 1);
  }
  return tree;
}

/// Whether a walk from the root, trusting nothing, meets every node exactly once.
bool is_one_tree(const Tree& tree) {
  std::vector<int> visits(tree.size());
  for (std::vector<i32> open = {0}; !open.empty();) {
    const i32 node = open.back();
    open.pop_back();
    if (size_t(node) >= tree.size() || visits[node]++ > 0) return false;
    const i32 child = tree.child[node];
    if (tree.is_leaf(node) ? child != 0 : child <= node) return false;
    if (!tree.is_leaf(node)) open.insert(open.end(), {child, child + 1});
  }
  return std::count(visits.begin(), visits.end(), 0) == 0;
}

Ensemble ensemble_of(std::vector<Tree> trees) {
  Ensemble ensemble;
  ensemble.features = 1;
  ensemble.base_scores = {0};
  ensemble.trees = std::move(trees);
  return ensemble;
}

}  // namespace

TEST_CASE("of all the ways to link five nodes, validation accepts exactly the trees") {
  constexpr int kNodes = 5, kChoices = 7;  // a leaf, or a child from -1 to 4
  int accepted = 0;
  for (int code = 0; code < kChoices * kChoices * kChoices * kChoices * kChoices; ++code) {
    Tree tree = blank_tree(kNodes);
    for (int node = 0, rest = code; node < kNodes; ++node, rest /= kChoices) {
      if (rest % kChoices == 0) continue;
      tree.feature[node] = 0;
      tree.child[node] = rest % kChoices - 2;
    }
    if (is_one_tree(tree)) {
      validate(tree);
      ++accepted;
    } else {
      REQUIRE_THROWS_AS(validate(tree), InvalidInput);
    }
  }
  CHECK(accepted == 2);
}

TEST_CASE("a tree may be as deep as the limit, and no deeper") {
  CHECK_NOTHROW(validate(chain(kMaxDepth)));
  CHECK_THROWS_AS(validate(chain(kMaxDepth + 1)), InvalidInput);
}

TEST_CASE("a categorical split must name a set of ascending codes") {
  Tree tree = chain(1);
  tree.flags[0] = kCategorical;
  tree.set_starts = {0, 2};
  tree.categories = {1, 4};
  CHECK_NOTHROW(validate(tree));
  SUBCASE("past the last set") { tree.threshold[0] = 1; }
  SUBCASE("between sets") { tree.threshold[0] = 0.5; }
  SUBCASE("repeated code") { tree.categories = {4, 4}; }
  SUBCASE("set past the codes") { tree.set_starts = {0, 3, 2}; }
  CHECK_THROWS_AS(validate(tree), InvalidInput);
}

TEST_CASE("trees must keep to their ensemble") {
  Ensemble ensemble = ensemble_of({chain(2)});
  CHECK_NOTHROW(validate(ensemble));
  SUBCASE("feature") { ensemble.trees[0].feature[2] = 1; }
  SUBCASE("output") { ensemble.trees[0].first_output = ~u32{0}; }
  SUBCASE("half a round") { ensemble.trees_per_round = 2; }
  SUBCASE("empty rounds") { ensemble.trees_per_round = 0; }
  SUBCASE("coefficients") { ensemble.coefficients = {1, 2}; }
  CHECK_THROWS_AS(validate(ensemble), InvalidInput);
}

TEST_CASE("renumbering keeps each row's value and the order of the leaves") {
  Tree loose = blank_tree(5);
  loose.feature = {0, 0, 0, 0, 0};
  loose.child = {4, -1, -1, -1, 3};
  loose.threshold = {2, 0, 0, 0, 1};
  loose.values = {0, 30, 20, 10, 0};
  const Tree tree = with_adjacent_children(loose, std::vector<i32>{1, -1, -1, -1, 2});
  validate(tree);
  CHECK(tree.values == std::vector<double>{30, 20, 10});
  for (const double x : {1, 2, 3}) {
    CHECK(tree.leaf_values(tree.find_leaf([&](i32) { return x; }))[0] == 10 * x);
  }
  CHECK_THROWS_AS(with_adjacent_children(loose, std::vector<i32>{1, -1, -1, -1, 0}), InvalidInput);
}

TEST_CASE("ensembles are joined and cut by whole rounds") {
  const Ensemble both = joined(ensemble_of({chain(1)}), ensemble_of({chain(2), chain(3)}));
  CHECK(both.rounds() == 3);
  CHECK(first_rounds(both, 2).trees.back().size() == 5);
  CHECK_THROWS_AS(first_rounds(both, 4), InvalidInput);
}
