#include "grow/tree_builder.h"

#include <utility>

#include "model/thresholds.h"

namespace bocage {
namespace {

constexpr size_t kUsualNodes = 127;

template <class Visitor>
void for_each_node_array(Tree& tree, const Visitor& visit) {
  visit(tree.feature);
  visit(tree.child);
  visit(tree.threshold);
  visit(tree.flags);
  visit(tree.count);
  visit(tree.hessian);
  visit(tree.gain);
}

}  // namespace

i32 TreeBuilder::add_leaf(NodeSums sums, double value, const LeafContext& context) {
  if (node_values_.empty()) {
    for_each_node_array(tree_, [](auto& array) { array.reserve(kUsualNodes); });
    node_values_.reserve(kUsualNodes);
    if (contexts_ != nullptr) contexts_->reserve(kUsualNodes);
  }
  for_each_node_array(tree_, [](auto& array) { array.emplace_back(); });
  tree_.feature.back() = kLeaf;
  tree_.count.back() = u32(sums.rows);
  tree_.hessian.back() = float(sums.hessian);
  node_values_.push_back(value);
  if (contexts_ != nullptr) contexts_->push_back(context);
  return i32(tree_.size() - 1);
}

void TreeBuilder::split(i32 node, const Split& split) {
  if (node == 0) tree_.gain_unit = step_for(split.gain, 0);
  tree_.feature[node] = split.feature;
  tree_.child[node] = i32(tree_.size());
  tree_.threshold[node] = split.threshold;
  tree_.flags[node] = split.missing_left ? kMissingLeft : 0;
  tree_.gain[node] = float(std::min(split.gain / tree_.gain_unit, 0x1p127));
  if (!split.categories.empty()) return add_category_set(node, split.categories);
  if (!split.fits_float32 && !is_float32_edge(split.threshold)) tree_.flags[node] |= kNeedsFloat64;
}

void TreeBuilder::add_category_set(size_t node, std::span<const i32> categories) {
  tree_.flags[node] |= kCategorical;
  tree_.threshold[node] = double(tree_.set_starts.size() - 1);
  tree_.categories.insert(tree_.categories.end(), categories.begin(), categories.end());
  tree_.set_starts.push_back(u32(tree_.categories.size()));
}

std::vector<i32> TreeBuilder::keep_only(std::span<const i32> splits) {
  const Tree old = std::exchange(tree_, {});
  const std::vector<double> values = std::exchange(node_values_, {});
  const auto contexts = contexts_ ? std::exchange(*contexts_, {}) : std::vector<LeafContext>();
  std::vector<i32> new_id(old.size()), old_id;
  const auto copy_as_leaf = [&](i32 node) {
    old_id.push_back(node);
    new_id[node] = add_leaf({0, old.hessian[node], old.count[node]}, values[node],
                            contexts_ ? contexts[node] : LeafContext{});
  };
  copy_as_leaf(0);
  tree_.gain_unit = old.gain_unit;
  for (const i32 node : splits) {
    const i32 id = new_id[node];
    tree_.feature[id] = old.feature[node];
    tree_.child[id] = i32(tree_.size());
    tree_.threshold[id] = old.threshold[node];
    tree_.flags[id] = old.flags[node];
    tree_.gain[id] = old.gain[node];
    if (old.flags[node] & kCategorical) add_category_set(id, old.category_set(node));
    copy_as_leaf(old.child[node]);
    copy_as_leaf(old.child[node] + 1);
  }
  return old_id;
}

void TreeBuilder::prune(double min_gain) {
  std::vector<u8> stays(tree_.size());
  std::vector<i32> splits;
  for (i32 node = i32(tree_.size()); node-- > 0;) {
    if (tree_.is_leaf(node)) continue;
    const i32 child = tree_.child[node];
    stays[node] =
        stays[child] || stays[child + 1] || tree_.gain[node] * tree_.gain_unit >= min_gain;
    if (stays[node]) splits.push_back(node);
  }
  std::sort(splits.begin(), splits.end(),
            [&](i32 a, i32 b) { return tree_.child[a] < tree_.child[b]; });
  keep_only(splits);
}

std::vector<i32> TreeBuilder::prune_by_cost(double leaf_cost) {
  // What the best subtree at each node is worth, beyond making the node a leaf.
  std::vector<double> worth(tree_.size());
  for (size_t node = tree_.size(); node-- > 0;) {
    if (tree_.is_leaf(node)) continue;
    const double below = worth[tree_.child[node]] + worth[tree_.child[node] + 1];
    worth[node] = std::max(tree_.gain[node] * tree_.gain_unit - leaf_cost + below, 0.0);
  }
  std::vector<i32> splits;
  if (worth[0] > 0) splits.push_back(0);
  for (size_t next = 0; next < splits.size(); ++next) {
    const i32 left = tree_.child[splits[next]];
    for (const i32 child : {left, left + 1}) {
      if (worth[child] > 0) splits.push_back(child);
    }
  }
  return keep_only(splits);
}

Tree TreeBuilder::finish() {
  tree_.values.reserve(tree_.size() / 2 + 1);
  for (size_t node = 0; node < tree_.size(); ++node) {
    if (!tree_.is_leaf(node)) continue;
    const size_t leaf = tree_.values.size();
    tree_.child[node] = i32(leaf);
    tree_.values.push_back(node_values_[node]);
    if (contexts_ != nullptr) (*contexts_)[leaf] = (*contexts_)[node];
  }
  if (contexts_ != nullptr) contexts_->resize(tree_.values.size());
  for_each_node_array(tree_, [](auto& array) { array.shrink_to_fit(); });
  return std::move(tree_);
}

}  // namespace bocage
