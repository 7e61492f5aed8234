// Models made from other models, and from other libraries' node layouts.
#pragma once

#include "model/ensemble.h"

namespace bocage {

/// The model as it stood after `rounds` rounds.
Ensemble first_rounds(const Ensemble& ensemble, size_t rounds);

/// `first` followed by the trees of `second`. Everything else is that of `first`.
Ensemble joined(const Ensemble& first, const Ensemble& second);

/// Renumbers a tree whose links are explicit, so that children are neighbours.
///
/// In `loose`, node 0 is the root, `child` holds the left children (negative at a leaf) and
/// `values` has a row for every node. The leaves' rows of values keep their order.
Tree with_adjacent_children(const Tree& loose, std::span<const i32> right);

}  // namespace bocage
