#include "forest/prune.h"

#include "grow/tree_builder.h"

namespace bocage::forest {
namespace {

Split split_of(const Tree& tree, size_t node) {
  Split split;
  split.gain = tree.gain[node] * tree.gain_unit;
  split.feature = tree.feature[node];
  split.threshold = tree.threshold[node];
  split.fits_float32 = !(tree.flags[node] & kNeedsFloat64);
  split.missing_left = tree.flags[node] & kMissingLeft;
  if (tree.flags[node] & kCategorical) {
    const std::span<const i32> set = tree.category_set(node);
    split.categories.assign(set.begin(), set.end());
  }
  return split;
}

}  // namespace

std::vector<u32> prune(Tree& tree, double leaf_cost) {
  // What the best subtree at each node is worth, beyond making the node a leaf.
  std::vector<double> worth(tree.size());
  for (size_t node = tree.size(); node-- > 0;) {
    if (tree.is_leaf(node)) continue;
    const double below = worth[tree.child[node]] + worth[tree.child[node] + 1];
    worth[node] = std::max(tree.gain[node] * tree.gain_unit - leaf_cost + below, 0.0);
  }

  TreeBuilder builder(nullptr);
  std::vector<u32> kept;
  const auto keep = [&](u32 node) {
    kept.push_back(node);
    builder.add_leaf({0, tree.hessian[node], tree.count[node]}, 0, {});
  };
  keep(0);
  for (size_t next = 0; next < kept.size(); ++next) {
    const u32 node = kept[next];
    if (worth[node] == 0) continue;
    builder.split(i32(next), split_of(tree, node));
    keep(tree.child[node]);
    keep(tree.child[node] + 1);
  }
  tree = builder.finish();
  return kept;
}

}  // namespace bocage::forest
