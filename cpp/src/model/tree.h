// A decision tree as flat arrays. It knows nothing of how it was trained.
#pragma once

#include <cmath>

#include "base/types.h"

namespace bocage {

enum SplitFlag : u8 {
  kMissingLeft = 1,
  kCategorical = 2,
  kZeroIsMissing = 4,  // only in models converted from LightGBM
  kNeedsFloat64 = 8,   // the threshold parts training values that round to one float32
};

inline constexpr i32 kLeaf = -1;

/// For kZeroIsMissing. The margin is LightGBM's.
inline bool counts_as_zero(double value) { return value >= -1e-35f && value <= 1e-35f; }

/// Node 0 is the root. Children are neighbours, and come after their parent.
///
/// A missing value follows kMissingLeft. Otherwise a row goes left if its value is at most the
/// threshold or, at a categorical split, if its code is in the split's set.
struct Tree {
  // One entry for each node.
  std::vector<i32> feature;       // kLeaf at a leaf
  std::vector<i32> child;         // the left child; at a leaf, its row of `values`
  std::vector<double> threshold;  // at a categorical split, the index of its set
  std::vector<u8> flags;
  std::vector<u32> count;      // training rows
  std::vector<float> hessian;  // their summed hessian, which is their weight in a forest
  std::vector<float> gain;     // in units of `gain_unit`

  std::vector<u32> set_starts = {0};  // set k is categories[set_starts[k] .. set_starts[k + 1])
  std::vector<i32> categories;        // ascending within a set

  std::vector<double> values;  // rows of `width` numbers, which leaves may share
  u32 width = 1;
  u32 first_output = 0;  // a leaf adds weight * its row to the outputs from this one on
  double weight = 1;
  double gain_unit = 1;  // keeps gains in float range whatever the target's units

  // Linear leaves, by row of `values`, whose width is then 1. All are empty if leaves are constant.
  std::vector<double> intercepts = {};
  std::vector<u32> term_starts = {};  // row k has the terms term_starts[k] .. term_starts[k + 1]
  std::vector<i32> term_features = {};
  std::vector<double> slopes = {};

  size_t size() const { return feature.size(); }

  bool is_leaf(size_t node) const { return feature[node] == kLeaf; }

  bool is_linear() const { return !intercepts.empty(); }

  Range terms(size_t leaf) const { return {term_starts[leaf], term_starts[leaf + 1]}; }

  std::span<const double> leaf_values(size_t node) const {
    return {values.data() + size_t(child[node]) * width, width};
  }

  std::span<const i32> category_set(size_t node) const {
    const auto set = static_cast<size_t>(threshold[node]);
    return {categories.data() + set_starts[set], categories.data() + set_starts[set + 1]};
  }

  /// The rule above, and the reference that every faster path must agree with.
  bool goes_left(size_t node, double value) const {
    const u8 flag = flags[node];
    const bool missing = value != value || ((flag & kCategorical) && value < 0) ||
                         ((flag & kZeroIsMissing) && counts_as_zero(value));
    if (missing) return flag & kMissingLeft;
    if (!(flag & kCategorical)) return value <= threshold[node];
    const auto set = category_set(node);
    return value < 0x1p31 && std::binary_search(set.begin(), set.end(), static_cast<i32>(value));
  }

  /// The leaf node of a row whose features are given by `value_of(feature)`.
  template <class Row>
  size_t find_leaf(const Row& value_of) const {
    size_t node = 0;
    while (!is_leaf(node)) node = child[node] + !goes_left(node, value_of(feature[node]));
    return node;
  }

  /// A linear leaf's value for such a row; `leaf` is its row of `values`. Where a term's feature is
  /// missing or infinite, the leaf's constant stands in.
  template <class Row>
  double linear_value(size_t leaf, const Row& value_of) const {
    double sum = intercepts[leaf];
    for (size_t term = term_starts[leaf]; term < term_starts[leaf + 1]; ++term) {
      sum += slopes[term] * value_of(term_features[term]);
    }
    return std::isfinite(sum) ? sum : values[leaf];
  }
};

}  // namespace bocage
