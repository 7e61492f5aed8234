#pragma once

#include "base/parallel.h"
#include "forest/node_labels.h"
#include "model/tree.h"

namespace bocage::forest {

using RowsOfNode = FunctionRef<std::span<const BagRow>(size_t node)>;

/// Gives each leaf the weighted mean or median of its targets, or its share of each class of each
/// target. A leaf of numbers also gets as its gain the impurity that remains in it, from which
/// that of every node follows.
void fill_leaves(Tree& tree, const ForestTargets& targets, const ForestConfig& config,
                 RowsOfNode rows_of);

}  // namespace bocage::forest
