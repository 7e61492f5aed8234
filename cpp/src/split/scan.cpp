#include "split/scan.h"

#include "split/rules.h"

namespace bocage {
namespace {

/// The gain that rounding alone could produce. A row's gradient and hessian are each off by at
/// most a step, and the best of many boundaries finds several times that variance.
double rounding_noise(const NodeSums& sums, const FixedScale& scale, double l2,
                      double parent_gain) {
  const double curvature = sums.hessian + l2;
  const double step =
      scale.gradient_step + std::abs(sums.gradient) / curvature * scale.hessian_step;
  // The gradients were rounded to float before that.
  return 8 * step * step * double(sums.rows) / curvature + 0x1p-44 * std::abs(parent_gain);
}

}  // namespace

NodeScan::NodeScan(const TreeConfig& config, const FixedScale& fixed_scale, const OpenNode& node)
    : penalty(config.penalty),
      scale(fixed_scale),
      children{node.bounds, node.value},
      total(scale.fixed(node.sums)),
      min_hessian(
          i64(std::clamp(std::ceil(penalty.min_child_hessian / scale.hessian_step), 1.0, 0x1p52))),
      is_free(node.bounds.is_open() && penalty.max_step == 0 && penalty.path_smoothing == 0) {
  penalty.min_child_rows = std::clamp<i64>(penalty.min_child_rows, 1, node.sums.rows + 1);
  restate_in_steps();
  if (node.sums.hessian <= 0) {
    parent_gain = 0;
    least_gain = kInfinity;
    return;
  }
  // As in LightGBM, a smoothed split must beat a child that takes all the rows.
  const double value =
      penalty.path_smoothing > 0 ? leaf_value(node.sums, penalty, children) : node.value;
  parent_gain = is_free ? free_gain(node.sums, penalty.l1, penalty.l2)
                        : gain_at(value, node.sums, penalty.l1, penalty.l2);
  least_gain = std::max(rounding_noise(node.sums, scale, penalty.l2, parent_gain),
                        config.prune ? 0 : penalty.min_gain);
}

void NodeScan::restate_in_steps() {
  // Rounding the penalties down keeps the bound an upper one, and keeps its sums exact.
  const auto whole = [](double count) { return double(i64(std::min(count, 0x1p62))); };
  steps.l1 = whole(penalty.l1 / scale.gradient_step);
  steps.l2 = whole((penalty.l2 + children.extra_l2) / scale.hessian_step);
  steps.per_gain = scale.hessian_step / scale.gradient_step / scale.gradient_step;
  steps.gradient = double(total.gradient);
  steps.hessian = double(total.hessian_rows >> scale.count_bits);
  steps.curvature = steps.hessian + 2 * steps.l2;
  steps.per_curvature = 1 / std::max(steps.curvature, 1.0);
}

bool NodeScan::fits(FixedSums left) const {
  const auto is_large = [&](FixedSums sums) {
    return scale.rows(sums) >= penalty.min_child_rows &&
           sums.hessian_rows >> scale.count_bits >= min_hessian;
  };
  return is_large(left) && is_large(total - left);
}

double NodeScan::gain(FixedSums left_sums, int direction) const {
  const NodeSums left = scale.real(left_sums), right = scale.real(total - left_sums);
  const double l1 = penalty.l1, l2 = penalty.l2 + children.extra_l2;
  if (is_free && direction == 0) {
    return free_gain(left, l1, l2) + free_gain(right, l1, l2) - parent_gain;
  }
  const double left_value = leaf_value(left, penalty, children);
  const double right_value = leaf_value(right, penalty, children);
  if (direction * (right_value - left_value) < 0) return -kInfinity;
  return gain_at(left_value, left, l1, l2) + gain_at(right_value, right, l1, l2) - parent_gain;
}

Split NodeScan::split_at(i32 feature, double gain, FixedSums left) const {
  Split split;
  split.gain = gain;
  split.feature = feature;
  split.left = scale.real(left);
  split.right = scale.real(total - left);
  split.missing_left = unseen_missing_goes_left(split.left.rows, split.right.rows);
  split.extra_l2 = children.extra_l2;
  return split;
}

}  // namespace bocage
