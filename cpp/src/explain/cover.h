// How training rows divide at a split, which is what a feature that is not known falls back on.
#pragma once

#include <array>

#include "model/ensemble.h"

namespace bocage {

/// The left and right child's parts of their summed cover. Children with none get half each.
inline std::array<double, 2> branch_shares(const Tree& tree, size_t node, bool by_count) {
  const size_t child = tree.child[node];
  const double left = by_count ? double(tree.count[child]) : tree.hessian[child];
  const double right = by_count ? double(tree.count[child + 1]) : tree.hessian[child + 1];
  if (!(left + right > 0)) return {0.5, 0.5};
  return {left / (left + right), right / (left + right)};
}

}  // namespace bocage
