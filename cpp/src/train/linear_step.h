// The linear booster: each round is one sweep of coordinate descent on the loss's quadratic model.
#pragma once

#include "base/table.h"
#include "objective/objective.h"
#include "train/boost_config.h"
#include "train/step.h"

namespace bocage {

/// Rejects categorical and infinite features, and losses that need a line search.
/// `objective` and `row_ranks` must outlive the step.
std::unique_ptr<Step> make_linear_step(const Table& table, std::span<const u32> categories,
                                       const Targets& targets, const BoostConfig& config,
                                       const Objective& objective, Collective& row_ranks);

}  // namespace bocage
