// The first and second derivatives, by the raw score, of each loss that looks at one row alone.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// A run of rows of one output.
struct LossRows {
  size_t count;
  const double* y;
  const double* scores;
  const double* weights;  // null if they are all 1
  double* gradients;
  double* hessians;
};

/// A residual of more than this many deltas is where Newton's method stops helping a Huber loss.
inline constexpr double kFarDeltas = 2;

/// The same for a smoothed pinball loss, in units of its scale.
inline constexpr double kFarScales = 32;

BOCAGE_KERNEL(void, squared_derivatives, (LossRows rows));
BOCAGE_KERNEL(void, squared_log_derivatives, (LossRows rows));

/// Takes predictions in place of scores. They may be in `gradients`.
BOCAGE_KERNEL(void, expectile_derivatives, (LossRows rows, double level));

/// Under Link::gaps: adds the derivatives by an output's prediction to those by the prediction
/// below it, and then makes them derivatives by its score.
BOCAGE_KERNEL(void, chain_through_gap,
              (LossRows rows, double* gradients_below, double* hessians_below));

/// The gradient is `under` where the score is under the target, and so on. The hessian is 1.
BOCAGE_KERNEL(void, slope_derivatives, (LossRows rows, double under, double equal, double over));
BOCAGE_KERNEL(void, mape_derivatives, (LossRows rows));
BOCAGE_KERNEL(void, huber_derivatives, (LossRows rows, double delta));
BOCAGE_KERNEL(void, pseudo_huber_derivatives, (LossRows rows, double delta));
BOCAGE_KERNEL(void, fair_derivatives, (LossRows rows, double width));

/// Writes weight * sqrt(|y - score|).
BOCAGE_KERNEL(void, root_distances, (LossRows rows, double* roots));
BOCAGE_KERNEL(void, smooth_absolute_derivatives, (LossRows rows, double scale));
BOCAGE_KERNEL(void, smooth_pinball_derivatives, (LossRows rows, double scale, double level));

BOCAGE_KERNEL(void, poisson_derivatives, (LossRows rows, double hessian_factor));
BOCAGE_KERNEL(void, gamma_derivatives, (LossRows rows));
BOCAGE_KERNEL(void, tweedie_derivatives, (LossRows rows, double power));

/// The targets may be in `gradients`.
BOCAGE_KERNEL(void, logistic_derivatives,
              (LossRows rows, double positive_weight, double steepness));
BOCAGE_KERNEL(void, exponential_derivatives, (LossRows rows));
BOCAGE_KERNEL(void, hinge_derivatives, (LossRows rows));

/// Takes the rows' exposures in `hessians`, and ignores the weights.
BOCAGE_KERNEL(void, intensity_derivatives, (LossRows rows));

/// Takes the probabilities of class `label` in place of its scores. They may be in `gradients`.
BOCAGE_KERNEL(void, softmax_derivatives, (LossRows rows, double label, double hessian_factor));

}  // namespace bocage
