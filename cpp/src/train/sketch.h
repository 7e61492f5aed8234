// A loss of many outputs, seen along one random direction.
//
// The sketch's gradient is a weighted sum of the outputs' gradients, and its hessian a weighted
// mean of theirs. The weights are random, with mean 0, so a split's gain on the sketch estimates
// the sum of its gains on all outputs. An ordinary finder can then grow a tree for all of them at
// the cost of one.
#pragma once

#include <mutex>

#include "objective/objective.h"

namespace bocage {

class Sketch final : public Objective {
 public:
  explicit Sketch(const Objective& whole)
      : whole_(whole), gradient_weights_(whole.outputs()), hessian_weights_(whole.outputs()) {}

  /// Turns to a new direction. Each output's gradients are measured against its spread, which is
  /// positive.
  void draw(u64 key, std::span<const double> spreads);

  size_t outputs() const override { return 1; }

  std::vector<double> initial_scores() const override { return {0}; }

  /// `scores` are those of all the outputs.
  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override;

  /// Of the rows seen since `draw`: each output's largest gradient, then each one's largest
  /// hessian.
  const std::vector<double>& largest() const { return largest_; }

 private:
  const Objective& whole_;
  std::vector<double> gradient_weights_;
  std::vector<double> hessian_weights_;
  mutable std::mutex mutex_;
  mutable std::vector<double> largest_;
};

}  // namespace bocage
