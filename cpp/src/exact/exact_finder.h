// The exact split finder for boosting: every boundary between two distinct values is tried.
//
// Each column is sorted once. It then takes 8 bytes for a cell that is not 0: four in its original
// order, and four in a working copy that the splits of a tree divide between its nodes.
#pragma once

#include <memory>

#include "base/table.h"
#include "split/gradient_finder.h"
#include "split/tree_config.h"

namespace bocage {

/// The finder searches `own_features` alone, but applies a split on any. This rank holds all the
/// rows, and the memory that `table` views must outlive the finder.
std::unique_ptr<GradientFinder> make_exact_finder(const Table& table,
                                                  std::span<const u32> categories,
                                                  const TreeConfig& config, Range own_features);

}  // namespace bocage
