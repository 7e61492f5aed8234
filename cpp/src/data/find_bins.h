// The first pass of binning: choosing every feature's bins.
#pragma once

#include "comm/collective.h"
#include "data/batches.h"
#include "data/binning_config.h"
#include "data/feature_bins.h"

namespace bocage {

/// The result depends on the rows and their order, and not on how they are cut into batches and
/// ranks or on whether they are stored as sparse.
std::vector<FeatureBins> find_bins(const Batches& batches, const BinningConfig& config,
                                   Collective& ranks);

}  // namespace bocage
