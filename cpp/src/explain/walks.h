// What both kinds of Shapley value need before they walk a tree with a block of rows.
#pragma once

#include "predict/inputs.h"

namespace bocage {

/// Blocks hold a multiple of this many rows, so that they fill the widest vectors.
inline constexpr size_t kShapLanes = 8;

void require_constant_leaves(const Ensemble& ensemble);

/// What a tree's leaf values are multiplied by, in the raw score of `rounds`.
inline double tree_scale(const Ensemble& ensemble, const Tree& tree, Range rounds) {
  return ensemble.average ? tree.weight / double(rounds.size()) : tree.weight;
}

struct Extent {
  size_t depth = 0;
  size_t features = 0;  // the most distinct ones on a path
};

/// `uses` has a zero for each input, before and after.
Extent extent_of(const Tree& tree, const ModelInputs& inputs, std::vector<u32>& uses);

/// Writes [input][row - rows.begin].
void read_inputs(const ModelInputs& inputs, const Table& table, Range rows, Planes<double> values);

/// The `in_set` of `find_sides`.
Buffer<u8> make_category_flags(const ModelInputs& inputs);

}  // namespace bocage
