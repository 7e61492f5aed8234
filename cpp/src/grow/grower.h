// The one tree-growing loop, for every family, growth order and split finder.
#pragma once

#include "model/tree.h"
#include "split/gain.h"
#include "split/split_finder.h"

namespace bocage {

/// Grows the splits of a tree whose root has the sums `root`.
///
/// Leaves are numbered in node order, and `values` holds each one's regularised Newton step, for
/// the caller to refine or replace. `features` flags those that the tree may use; empty means all.
/// An empty `leaves`, if given, receives what is needed to work out each leaf's value again.
Tree grow_tree(SplitFinder& finder, const TreeConfig& config, NodeSums root, size_t feature_count,
               std::span<const u8> features, u64 key, std::vector<LeafContext>* leaves = nullptr);

}  // namespace bocage
