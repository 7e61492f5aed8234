// Judging each tree on the training rows that it was not grown on.
#pragma once

#include "base/table.h"
#include "forest/forest_config.h"
#include "model/ensemble.h"
#include "objective/targets.h"

namespace bocage::forest {

/// Writes the mean, as [row][output], of the trees whose bag lacks the row. NaN if there are none.
void predict_out_of_bag(const Ensemble& ensemble, const Table& table, const BagConfig& bag,
                        std::span<double> means);

/// For each feature, how much a tree's squared error out of bag rises when that feature is shuffled
/// among those rows, on average over the trees. For classes the error is the Brier score.
std::vector<double> permutation_importances(const Ensemble& ensemble, const Table& table,
                                            const Targets& targets, const ForestConfig& config);

}  // namespace bocage::forest
