#pragma once

#include "base/types.h"

namespace bocage::forest {

/// A set of features for each node of a tree, which starts as that of its parent. The sets are
/// linked lists that share their tails, so handing one down copies nothing.
class PathFeatures {
 public:
  /// Leaves a root with an empty set.
  void clear() {
    links_.resize(1);
    first_links_.assign(1, kEnd);
  }

  void hand_down(size_t node, size_t left_child) {
    if (first_links_.size() < left_child + 2) first_links_.resize(2 * left_child + 2);
    first_links_[left_child] = first_links_[left_child + 1] = first_links_[node];
  }

  void add(size_t node, u32 feature) {
    links_.push_back({feature, first_links_[node]});
    first_links_[node] = links_.size() - 1;
  }

  bool contains(size_t node, u32 feature) const {
    size_t link = first_links_[node];
    while (link != kEnd && links_[link].feature != feature) link = links_[link].next;
    return link != kEnd;
  }

 private:
  static constexpr size_t kEnd = 0;

  struct Link {
    u32 feature;
    size_t next;
  };

  std::vector<Link> links_;
  std::vector<size_t> first_links_;  // of each node
};

}  // namespace bocage::forest
