// Taking one row down many trees side by side.
#pragma once

#include "model/tree.h"

namespace bocage {

/// Calls visit(tree, leaf) in the order of the trees. `root(tree)` is a node, and
/// `next(tree, node)` the child that the row goes to.
///
/// Each pass takes every unfinished tree one level down. Steps in different trees do not wait for
/// one another and a numeric step has no branch, so cache misses overlap and nothing is guessed.
template <class Root, class IsLeaf, class Next, class Visit>
void walk_together(Range trees, const Root& root, const IsLeaf& is_leaf, const Next& next,
                   const Visit& visit) {
  constexpr size_t kTreesAtOnce = 128;
  u32 nodes[kTreesAtOnce], walking[kTreesAtOnce];
  for (size_t first = trees.begin; first < trees.end; first += kTreesAtOnce) {
    const size_t size = std::min(kTreesAtOnce, trees.end - first);
    size_t count = 0;
    for (size_t t = 0; t < size; ++t) {
      nodes[t] = root(first + t);
      walking[count] = u32(t);
      count += !is_leaf(first + t, nodes[t]);
    }
    while (count > 0) {
      size_t kept = 0;
      for (size_t k = 0; k < count; ++k) {
        const u32 t = walking[k];
        const u32 node = nodes[t] = next(first + t, nodes[t]);
        walking[kept] = t;
        kept += !is_leaf(first + t, node);
      }
      count = kept;
    }
    for (size_t t = 0; t < size; ++t) visit(first + t, nodes[t]);
  }
}

/// Tree::goes_left for a split that has no flag but perhaps kMissingLeft.
inline bool is_left_of(double threshold, u8 flags, double value) {
  return (value <= threshold) | ((value != value) & (flags & kMissingLeft));
}

}  // namespace bocage
