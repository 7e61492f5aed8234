// The rows and features that each tree of a forest is given. They are functions of the seed and the
// tree's number, so they can be drawn again and are never stored.
#pragma once

#include "base/random.h"
#include "forest/forest_config.h"

namespace bocage::forest {

/// What a tree's random numbers are used for.
enum class Draw { rows, features, nodes, permutation };

inline u64 tree_key(const BagConfig& bag, size_t tree, Draw use) {
  return derive_key(bag.seed, tree, use);
}

class BagSampler {
 public:
  BagSampler(const BagConfig& config, size_t rows);

  /// How many times each row is drawn for a tree.
  std::vector<u32> counts(size_t tree) const;

 private:
  const BagConfig& config_;
  size_t rows_;
  std::vector<double> cumulative_odds_;
};

/// The distinct features that a tree may use, in ascending order.
std::vector<u32> features_of_tree(const ForestConfig& config, size_t features, size_t tree);

}  // namespace bocage::forest
