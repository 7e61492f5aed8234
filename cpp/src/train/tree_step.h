// A round of trees: one for each output, or one for all.
#pragma once

#include <functional>

#include "objective/objective.h"
#include "sample/row_sampler.h"
#include "split/gradient_finder.h"
#include "train/boost_config.h"
#include "train/step.h"

namespace bocage {

class VectorLeaves;

/// Everything here must outlive the step.
struct TreeStepParts {
  const BoostConfig& config;
  const Objective& objective;
  const Targets& targets;
  size_t features;
  std::vector<u8> splittable;  // flags the features to sample from; empty if none are sampled
  RowPlace place;
  Collective& row_ranks;
  std::function<std::unique_ptr<GradientFinder>()> make_finder;
  size_t fewest_at_once;  // this many outputs get a thread each; fewer are shared by the team
  VectorLeaves* vector_leaves = nullptr;  // if set, the round's gradients are its sketch
};

std::unique_ptr<Step> make_tree_step(TreeStepParts parts);

}  // namespace bocage
