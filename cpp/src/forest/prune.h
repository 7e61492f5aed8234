#pragma once

#include "model/tree.h"

namespace bocage::forest {

/// Minimal cost-complexity pruning: keeps the smallest subtree that maximises its splits' gains
/// less `leaf_cost` for each. Returns the former number of each node. Leaf values are left at 0.
std::vector<u32> prune(Tree& tree, double leaf_cost);

}  // namespace bocage::forest
