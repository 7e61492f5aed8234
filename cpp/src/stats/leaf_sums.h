// Each leaf's gradient and hessian sums at full precision, whatever the tree was grown with.
#pragma once

#include "stats/fixed_point.h"
#include "stats/row_gradients.h"

namespace bocage {

/// Over the sampled rows of all ranks.
std::vector<NodeSums> sum_leaves(const RowGradients& gradients, std::span<const u32> leaf_of_row,
                                 size_t leaves, Collective& ranks);

}  // namespace bocage
