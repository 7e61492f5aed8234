#include "grow/tree_builder.h"

namespace bocage {
namespace {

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
  if (split.categories.empty()) return;
  tree_.flags[node] |= kCategorical;
  tree_.threshold[node] = double(tree_.set_starts.size() - 1);
  tree_.categories.insert(tree_.categories.end(), split.categories.begin(), split.categories.end());
  tree_.set_starts.push_back(u32(tree_.categories.size()));
}

void TreeBuilder::prune(double min_gain) {
  std::vector<u8> removed(tree_.size());
  for (size_t node = tree_.size(); node-- > 0;) {
    const i32 child = tree_.child[node];
    if (tree_.is_leaf(node) || !tree_.is_leaf(child) || !tree_.is_leaf(child + 1)) continue;
    if (tree_.gain[node] * tree_.gain_unit >= min_gain) continue;
    removed[child] = removed[child + 1] = 1;
    tree_.feature[node] = kLeaf;
    tree_.threshold[node] = tree_.gain[node] = tree_.flags[node] = 0;
  }
  std::vector<i32> new_id(tree_.size());
  for (size_t node = 1; node < tree_.size(); ++node) {
    new_id[node] = new_id[node - 1] + !removed[node];
  }
  for (i32& child : tree_.child) child = new_id[child];
  const auto compact = [&](auto& array) {
    for (size_t node = 0; node < removed.size(); ++node) {
      if (!removed[node]) array[new_id[node]] = array[node];
    }
    array.resize(size_t(new_id.back()) + 1);
  };
  for_each_node_array(tree_, compact);
  compact(node_values_);
  if (contexts_ != nullptr) compact(*contexts_);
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
