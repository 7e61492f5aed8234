// Many walks side by side: one row down many trees, or many rows down one.
#pragma once

#include "model/tree.h"

namespace bocage {

/// Calls visit(walk, leaf) in the order of the walks. `root(walk)` is a node, and
/// `next(walk, node)` the child that it goes to.
///
/// Each pass takes every unfinished walk one level down. Steps in different walks do not wait for
/// one another and a numeric step has no branch, so cache misses overlap and nothing is guessed.
template <class Root, class IsLeaf, class Next, class Visit>
void walk_together(Range walks, const Root& root, const IsLeaf& is_leaf, const Next& next,
                   const Visit& visit) {
  constexpr size_t kWalksAtOnce = 128;
  u32 nodes[kWalksAtOnce], walking[kWalksAtOnce];
  for (size_t first = walks.begin; first < walks.end; first += kWalksAtOnce) {
    const size_t size = std::min(kWalksAtOnce, walks.end - first);
    size_t count = 0;
    for (size_t i = 0; i < size; ++i) {
      nodes[i] = root(first + i);
      walking[count] = u32(i);
      count += !is_leaf(first + i, nodes[i]);
    }
    while (count > 0) {
      size_t kept = 0;
      for (size_t k = 0; k < count; ++k) {
        const u32 i = walking[k];
        const u32 node = nodes[i] = next(first + i, nodes[i]);
        walking[kept] = i;
        kept += !is_leaf(first + i, node);
      }
      count = kept;
    }
    for (size_t i = 0; i < size; ++i) visit(first + i, nodes[i]);
  }
}

/// Tree::goes_left for a split that has no flag but perhaps kMissingLeft.
inline bool is_left_of(double threshold, u8 flags, double value) {
  return (value <= threshold) | ((value != value) & (flags & kMissingLeft));
}

}  // namespace bocage
