// DART: which earlier rounds to leave out, and how the weight is then shared.
#pragma once

#include "model/ensemble.h"
#include "train/boost_config.h"

namespace bocage {

struct Dropout {
  std::vector<size_t> trees;  // positions in the model
  double kept_share = 1;      // what their weights are multiplied by
  double new_weight = 1;      // of this round's trees
};

Dropout draw_dropout(const DropoutConfig& config, const Ensemble& model, double learning_rate,
                     u64 seed);

}  // namespace bocage
