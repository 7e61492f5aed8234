// Shapley values of one tree for a block of rows.
//
// Take a leaf of value v. For each feature j on its path, let z_j be the product of that feature's
// branch shares, and o_j be 1 if the row takes all those branches and 0 if not. With
// f_j(t) = z_j (1 - t) + o_j t and a_j = (o_j - z_j) / f_j, the leaf gives
//
//   to feature i:       the integral over [0, 1] of a_i       v f_1 f_2 ... f_d,
//   to the pair (i, j): the integral over [0, 1] of a_i a_j   v f_1 f_2 ... f_d.
//
// These are polynomials of degree below d, so quadrature with d / 2 points is exact. Products of f
// are passed down the tree and sums over leaves are passed up, so a split costs the same few
// operations for each point however many leaves lie below it.
#pragma once

#include "base/isa.h"
#include "explain/quadrature.h"
#include "explain/walks.h"

namespace bocage {

/// One of a tree's columns of leaf values. A feature is known by the number of its first input.
struct ShapTerm {
  const Tree& tree;
  size_t column;
  double scale;
  bool cover_by_count;
  std::span<const QuadraturePoint> rule;
};

constexpr size_t pair_index(size_t a, size_t b) {
  return std::max(a, b) * (std::max(a, b) - 1) / 2 + std::min(a, b);
}

/// One thread's memory. Every plane has `rows` entries.
struct ShapBlock {
  size_t rows = 0;
  Buffer<double> values;    // [input]
  Buffer<double> shares;    // [input]: the sums so far
  Buffer<double> pairs;     // [pair_index]: likewise, or empty if they are not wanted
  Buffer<double> products;  // (depth + 2) * points planes
  Buffer<i64> routes;       // [depth]
  Buffer<u32> last_levels;  // for each input, and 0 between trees
  Buffer<u8> in_set;        // for each category code, and 0 between splits
};

BOCAGE_KERNEL(void, add_tree_shares, (const ShapTerm&, const ModelInputs&, ShapBlock&));

}  // namespace bocage
