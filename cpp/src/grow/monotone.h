// Monotone constraints. A split on a constrained feature sets a value that everything on one side
// must stay below, and everything on the other side above.
#pragma once

#include <array>

#include "model/tree.h"
#include "split/split.h"
#include "split/tree_config.h"

namespace bocage {

/// The bounds of the left and right child, parted at `middle`.
inline std::array<Bounds, 2> part_bounds(Bounds bounds, int direction, double middle) {
  if (direction == 0) return {bounds, bounds};
  const Bounds low{bounds.lower, middle}, high{middle, bounds.upper};
  return direction > 0 ? std::array{low, high} : std::array{high, low};
}

/// Moves leaf values that break the constraints, as a refit may leave them. Bounds from growing
/// would not do: a refit can change the values' very scale.
void enforce_monotone(Tree& tree, const TreeConfig& config);

}  // namespace bocage
