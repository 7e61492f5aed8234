// Sharing the search between ranks: each searches its own features, and only the winners travel.
#pragma once

#include <memory>

#include "comm/collective.h"
#include "split/gradient_finder.h"

namespace bocage {

/// `own` must search this rank's features alone, and be able to apply a split on any.
/// All ranks must agree on `prefers_batches`.
std::unique_ptr<GradientFinder> make_finder_per_rank(std::unique_ptr<GradientFinder> own,
                                                     Collective& ranks, bool prefers_batches);

}  // namespace bocage
