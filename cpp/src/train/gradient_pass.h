// Taking a round's gradients from the objective.
#pragma once

#include "objective/objective.h"
#include "stats/gradients.h"

namespace bocage {

class GradientPass {
 public:
  GradientPass(Objective& objective, const Targets& targets, Collective& ranks);

  /// The result lasts until the next call. Rejects gradients that are not finite.
  Gradients& run(RawScores scores, size_t round);

 private:
  /// Returns the largest gradient of each output, and then the largest hessian of each.
  std::vector<double> fill(RawScores scores);

  ScaledFloats& plane(size_t index);

  Objective& objective_;
  Collective& ranks_;
  size_t outputs_;
  std::vector<Range> blocks_;
  size_t block_stride_ = 0;
  Gradients gradients_;
  std::vector<Buffer<double>> scratch_;  // by thread
};

}  // namespace bocage
