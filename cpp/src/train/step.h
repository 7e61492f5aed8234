// What one round of the boosting loop adds to the model: trees, or a linear term.
#pragma once

#include "stats/gradients.h"
#include "train/scores.h"

namespace bocage {

struct Round {
  size_t number = 0;  // from 0, counting those of a continued model
  double learning_rate = 0;
  double tree_weight = 1;    // of the new trees; below 1 under DART
  Gradients& gradients;      // the step may overwrite them
  std::span<Scores> scores;  // of the training set, and then of each validation set
};

class Step {
 public:
  virtual ~Step() = default;

  /// Fits the round, adds it to all the scores, and only then, when nothing can interrupt it any
  /// more, to `model`.
  virtual void advance(const Round& round, Ensemble& model) = 0;
};

}  // namespace bocage
