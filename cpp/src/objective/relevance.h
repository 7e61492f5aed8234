// What ranking losses and ranking metrics share: gains, discounts, and a query's order.
#pragma once

#include "base/isa.h"
#include "objective/loss_config.h"
#include "objective/targets.h"

namespace bocage {

size_t longest_query(const Targets& targets);

/// How many of a query's positions count, when a `top` of 0 stands for all.
inline size_t positions_within(size_t top, size_t rows) {
  return top == 0 ? rows : std::min(top, rows);
}

/// 1 / log2(position + 2) for each position from 0.
std::vector<double> position_discounts(size_t positions);

/// Each row's gain, divided by its query's best discounted gain over the `top` positions (0 for
/// all). A query without a relevant row has only zeros. Rejects labels that have no gain.
std::vector<double> normalized_gains(const Targets& targets, const RelevanceGain& gain, size_t top,
                                     std::string_view user, Collective& ranks);

/// 1 for a row whose label is above 0, and otherwise 0.
std::vector<double> relevant_rows(const Targets& targets);

/// Writes the indices of `scores` from the highest score down. Ties keep their order.
BOCAGE_KERNEL(void, order_by_score, (std::span<const double> scores, u32* order));

}  // namespace bocage
