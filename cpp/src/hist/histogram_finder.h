// The histogram split finder.
#pragma once

#include <memory>

#include "hist/layout.h"
#include "split/gradient_finder.h"
#include "split/tree_config.h"

namespace bocage {

/// Searches `own_features` only. `row_ranks` are the ranks that hold the other rows, if any; with
/// none, the other features are not built either. The arguments must outlive the finder.
std::unique_ptr<GradientFinder> make_histogram_finder(const HistogramLayout& layout,
                                                      const TreeConfig& config, Range own_features,
                                                      Collective& row_ranks);

}  // namespace bocage
