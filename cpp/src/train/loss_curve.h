// The training loss after each round, on the round's sample and on the rows left out of it.
//
// A metric would add a quarter to a round of shallow trees. This adds a few hundredths.
#pragma once

#include <optional>

#include "objective/targets.h"
#include "sample/row_sampler.h"
#include "train/boost_config.h"
#include "train/row_losses.h"

namespace bocage {

class LossCurve {
 public:
  /// Whether this loss can be told from its gradients.
  static bool can_follow(const BoostConfig& config);

  LossCurve(const BoostConfig& config, const Targets& targets, Collective& ranks);

  /// Adds a point from the gradients at `scores`, dividing the rows as `round` does.
  void record(size_t round, RawScores scores, const Gradients& gradients);

  /// The weighted mean loss in the sample and out of it. The first point is before any round.
  const std::vector<std::array<double, 2>>& points() const { return points_; }

 private:
  std::array<LossTotal, 2> block_totals(Range rows, RawScores scores, const Gradients& gradients,
                                        const u8* sampled) const;

  const Targets& targets_;
  Collective& ranks_;
  std::optional<LossFormula> formula_;  // none for softmax
  RowSampler sampler_;
  std::vector<std::array<double, 2>> points_;
};

}  // namespace bocage
