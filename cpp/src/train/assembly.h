// The only place that names the concrete steps and split finders.
#pragma once

#include "objective/objective.h"
#include "train/boost_config.h"
#include "train/dataset.h"
#include "train/step.h"
#include "train/vector_leaves.h"

namespace bocage {

struct Assembly {
  size_t threads = thread_count();              // as many as the rounds can keep busy
  std::shared_ptr<const TrainingBins> bins;     // null unless the step uses histograms
  std::unique_ptr<VectorLeaves> vector_leaves;  // null unless each tree serves all outputs
  std::unique_ptr<Step> step;
};

/// `row_ranks` is `ranks` when they hold different rows, and solo() when each holds all.
Assembly assemble(Dataset& data, const Targets& targets, const BoostConfig& config,
                  Objective& objective, Collective& ranks, Collective& row_ranks);

}  // namespace bocage
