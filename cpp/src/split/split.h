// The records that pass between the grower and a split finder.
#pragma once

#include "stats/fixed_point.h"

namespace bocage {

/// The interval that monotone constraints leave for a node's value.
struct Bounds {
  double lower = -kInfinity;
  double upper = kInfinity;

  bool is_open() const { return lower == -kInfinity && upper == kInfinity; }
};

/// A leaf that is waiting for its best split.
struct OpenNode {
  i32 id = 0;  // its node in the tree
  u32 depth = 0;
  u64 key = 0;  // for random draws; a hash of the tree's key and the path from the root
  NodeSums sums;
  double value = 0;  // what it would predict as a leaf, before shrinkage
  Bounds bounds;
  std::span<const u8> allowed;  // a flag for each feature; empty when all are allowed
  bool is_last = false;         // its children will not be searched
  bool is_repeat = false;       // it has just been searched, on other features

  bool allows(size_t feature) const { return allowed.empty() || allowed[feature]; }
};

struct Split {
  double gain = -kInfinity;
  i32 feature = -1;
  double threshold = 0;  // left if value <= threshold
  bool missing_left = false;
  bool fits_float32 = false;    // every training value of the feature does
  std::vector<i32> categories;  // of a categorical split: the codes that go left, ascending
  NodeSums left;
  NodeSums right;
  double extra_l2 = 0;  // the children's values bear this penalty too

  bool found() const { return feature >= 0; }
};

/// A split that the grower has accepted. Its right child is `left + 1`.
struct AppliedSplit {
  i32 node = 0;
  i32 left = 0;
  const Split* split = nullptr;
};

}  // namespace bocage
