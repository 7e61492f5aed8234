// What the losses with little or no curvature share.
//
// Their gradients choose the splits, and a line search in each leaf then finds its value
// (Friedman 2001, "Greedy function approximation"). Some take Newton's step where it is good
// enough, and search only the leaves in which it would stall.
#pragma once

#include "objective/loss.h"
#include "stats/order_statistics.h"

namespace bocage {

class RobustLoss : public PointwiseLoss {
 public:
  bool refits_leaves() const final { return true; }

  void refit_leaves(size_t output, RawScores scores, LeafRows rows,
                    std::span<double> steps) const final;

 protected:
  RobustLoss(const LossInputs& inputs, std::span<const double> weights)
      : PointwiseLoss(inputs), weights_(inputs.targets.rows, weights, inputs.ranks) {}

  /// The quantile of the residuals that is the best constant.
  virtual double level(size_t /*output*/) const { return 0.5; }

  /// A leaf keeps Newton's step if half of its weight has residuals within this. 0 for never.
  virtual double newton_reach(size_t /*output*/) const { return 0; }

  /// Each leaf's best step; NaN for one without rows.
  virtual std::vector<double> line_search(size_t output, Residuals residual,
                                          RowGroups leaves) const;

  double best_constant(size_t output) const override;

  Residuals residuals(size_t output, RawScores scores) const {
    return {targets_.rows, targets_.column_for(output), scores[output]};
  }

  /// By how much each group's rows with residuals beyond `reach` outweigh its others.
  std::vector<i64> majority_beyond(double reach, Residuals residual, RowGroups groups) const;

  const WholeWeights weights_;
};

}  // namespace bocage
