#pragma once

#include "stats/row_gradients.h"

namespace bocage {

/// Of the weights on all ranks. `weights` is empty if the rows have none.
WeightSpread spread_of(std::span<const double> weights, double heaviest, Collective& ranks);

}  // namespace bocage
