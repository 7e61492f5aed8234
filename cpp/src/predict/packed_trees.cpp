#include "predict/packed_trees.h"

#include "predict/walk.h"

namespace bocage {
namespace {

constexpr size_t kMostNodes = size_t{1} << 22;
/// A set of a few large codes stays a list, so that its bits never take much more room than that.
constexpr size_t kSpareWords = 2;

// Beside kMissingLeft and kCategorical.
constexpr u8 kIsLeaf = 64;
constexpr u8 kAskTheTree = 128;  // what the node does has no room here

}  // namespace

bool PackedTrees::suits(const Ensemble& ensemble) {
  size_t nodes = 0;
  for (const Tree& tree : ensemble.trees) nodes += tree.size();
  return std::max(nodes, ensemble.outputs()) <= kMostNodes && !ensemble.has_linear_leaves();
}

PackedTrees::PackedTrees(const Ensemble& ensemble) : ensemble_(ensemble) {
  for (const Tree& tree : ensemble.trees) {
    roots_.push_back(u32(nodes_.size()));
    weights_.push_back(tree.weight);
    for (size_t node = 0; node < tree.size(); ++node) {
      nodes_.push_back(packed(tree, node, roots_.back()));
    }
  }
}

PackedTrees::Node PackedTrees::packed(const Tree& tree, size_t node, u32 root) {
  if (tree.is_leaf(node)) {
    Node leaf{{tree.weight * tree.leaf_values(node)[0]}, tree.first_output, tree.width, kIsLeaf};
    if (tree.width > 1) leaf.values = tree.leaf_values(node).data();
    return leaf;
  }
  u8 flags = tree.flags[node] & (kMissingLeft | kCategorical);
  if (tree.flags[node] & kZeroIsMissing) flags |= kAskTheTree;
  Node split{{tree.threshold[node]}, u32(tree.feature[node]), root + u32(tree.child[node]), flags};
  if (flags & kCategorical) {
    const auto set = tree.category_set(node);
    const size_t words = set.empty() ? 0 : size_t(set.back()) / 64 + 1;
    if (words > set.size() + kSpareWords) {
      split.flags |= kAskTheTree;
      return split;
    }
    split.set = {u32(set_bits_.size()), u32(64 * words)};
    set_bits_.resize(set_bits_.size() + words);
    for (const i32 code : set) set_bits_[split.set.first_word + code / 64] |= u64{1} << code % 64;
  }
  return split;
}

bool PackedTrees::holds(Set set, double value) const {
  if (value >= set.codes) return false;
  const auto code = u32(value);
  return set_bits_[set.first_word + code / 64] >> code % 64 & 1;
}

void PackedTrees::add_to_row(Range trees, const double* row, Planes<double> scores) const {
  const Node* nodes = nodes_.data();
  const auto next = [&](size_t t, u32 at) {
    const Node& node = nodes[at];
    const double value = row[node.feature];
    bool left = false;
    if (!(node.flags & (kAskTheTree | kCategorical))) {
      left = is_left_of(node.number, node.flags, value);
    } else if (node.flags & kAskTheTree) {
      left = ensemble_.trees[t].goes_left(at - roots_[t], value);
    } else {
      left = value >= 0 ? holds(node.set, value) : node.flags & kMissingLeft;
    }
    return u32(node.child + !left);
  };
  const auto add = [&](size_t t, u32 at) {
    const Node& leaf = nodes[at];
    if (leaf.child == 1) {
      scores[leaf.feature][0] += leaf.number;
      return;
    }
    const double weight = weights_[t];
    for (size_t k = 0; k < leaf.child; ++k) scores[leaf.feature + k][0] += weight * leaf.values[k];
  };
  walk_together(
      trees, [&](size_t t) { return roots_[t]; },
      [&](size_t, u32 at) { return bool(nodes[at].flags & kIsLeaf); }, next, add);
}

}  // namespace bocage
