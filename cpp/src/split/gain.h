// The value of a leaf and the loss that it saves, to second order. G and H are the sums of
// gradients and hessians, and T shrinks G towards zero by the L1 penalty.
#pragma once

#include "split/split.h"
#include "split/tree_config.h"

namespace bocage {

inline double shrink(double gradient, double l1) {
  return std::copysign(std::max(std::abs(gradient) - l1, 0.0), gradient);
}

/// What a leaf's value depends on besides its own sums.
struct LeafContext {
  Bounds bounds;
  double parent_value = 0;
  double extra_l2 = 0;
};

/// -T(G) / (H + l2), limited in size, smoothed towards the parent and kept within the bounds.
inline double leaf_value(NodeSums sums, const Penalty& penalty, const LeafContext& context) {
  const double curvature = sums.hessian + penalty.l2 + context.extra_l2;
  double value = curvature > 0 ? -shrink(sums.gradient, penalty.l1) / curvature : 0;
  if (penalty.max_step > 0) value = std::clamp(value, -penalty.max_step, penalty.max_step);
  if (penalty.path_smoothing > 0) {
    const double own_weight = double(sums.rows) / penalty.path_smoothing;
    value = (value * own_weight + context.parent_value) / (own_weight + 1);
  }
  return std::clamp(value, context.bounds.lower, context.bounds.upper);
}

/// Twice the loss saved by the best value: T(G)^2 / (H + l2). No other value saves more.
inline double free_gain(NodeSums sums, double l1, double l2) {
  const double gradient = shrink(sums.gradient, l1);
  return gradient * gradient / (sums.hessian + l2);
}

/// Twice the loss saved by the value w: -(2 G w + (H + l2) w^2 + 2 l1 |w|).
inline double gain_at(double value, NodeSums sums, double l1, double l2) {
  return -(2 * (sums.gradient * value + l1 * std::abs(value)) +
           (sums.hessian + l2) * value * value);
}

}  // namespace bocage
