// Losses of the residual, target minus score.
//
// The robust ones have little or no curvature, so their gradients only choose the splits, and a
// line search in each leaf then finds its value (Friedman 2001, "Greedy function approximation").
#include "base/errors.h"
#include "base/math.h"
#include "objective/loss.h"
#include "stats/order_statistics.h"

namespace bocage {
namespace {

/// (y - score)^2 / 2.
class SquaredError final : public PointwiseLoss {
 public:
  explicit SquaredError(const LossInputs& inputs) : PointwiseLoss(inputs, inputs.targets.columns) {}

 private:
  void differentiate(size_t, LossRows rows) const override { squared_derivatives(rows); }

  double best_constant(size_t output) const override { return mean_residual(output); }
};

/// A loss whose best constant, overall and in a leaf, is a quantile of the residuals.
class RobustLoss : public PointwiseLoss {
 public:
  bool refits_leaves() const final { return true; }

  void refit_leaves(size_t output, RawScores scores, LeafRows rows,
                    std::span<double> steps) const override {
    const std::vector<double> quantiles = leaf_quantiles(output, scores, leaves(rows, steps));
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      if (!std::isnan(quantiles[leaf])) steps[leaf] = quantiles[leaf];
    }
  }

 protected:
  RobustLoss(const LossInputs& inputs, size_t outputs, std::span<const double> weights)
      : PointwiseLoss(inputs, outputs), weights_(inputs.targets.rows, weights, inputs.ranks) {}

  virtual double level(size_t /*output*/) const { return 0.5; }

  double best_constant(size_t output) const override {
    const double* offsets = targets_.offsets.data == nullptr ? nullptr : targets_.offsets[output];
    return overall_quantile({targets_.rows, targets_.column_for(output), offsets}, weights_,
                            level(output), ranks_);
  }

  Residuals residuals(size_t output, RawScores scores) const {
    return {targets_.rows, targets_.column_for(output), scores[output]};
  }

  static RowGroups leaves(LeafRows rows, std::span<double> steps) {
    return {steps.size(), rows.leaf_of_row, rows.sampled};
  }

  std::vector<double> leaf_quantiles(size_t output, RawScores scores, RowGroups groups) const {
    return group_quantiles(residuals(output, scores), weights_, groups, level(output), ranks_);
  }

  const WholeWeights weights_;
};

/// The pinball loss at one or several levels, or twice that at the median: the absolute error.
class Pinball final : public RobustLoss {
 public:
  Pinball(const LossInputs& inputs, std::vector<double> levels, double scale)
      : RobustLoss(inputs, std::max(levels.size(), inputs.targets.columns), inputs.targets.weights),
        levels_(std::move(levels)),
        scale_(scale),
        ties_pull_up_(outputs_) {}

  Link link() const override { return levels_.size() > 1 ? Link::sorted : Link::identity; }

  /// A row that is fitted exactly has gradient 0. scikit-learn counts it as fitted too low, and we
  /// follow it unless no row is fitted too high, when equal gradients would leave nothing to split.
  void begin_round(RawScores scores, size_t) override {
    if (config_.convention != Convention::sklearn) return;
    for (size_t output = 0; output < outputs_; ++output) {
      const Residuals residual = residuals(output, scores);
      size_t row = 0;
      while (row < residual.rows && residual[row] >= 0) ++row;
      ties_pull_up_[output] = global_sum(ranks_, row < residual.rows) > 0;
    }
  }

 private:
  double level(size_t output) const override { return levels_[levels_.size() > 1 ? output : 0]; }

  void differentiate(size_t output, LossRows rows) const override {
    const double under = -scale_ * level(output);
    slope_derivatives(rows, under, ties_pull_up_[output] ? under : 0, under + scale_);
  }

  std::vector<double> levels_;
  double scale_;
  std::vector<bool> ties_pull_up_;
};

/// |y - score| / max(|y|, 1): an absolute error with other weights.
class PercentageError final : public RobustLoss {
 public:
  explicit PercentageError(const LossInputs& inputs)
      : RobustLoss(inputs, 1, relative_weights(inputs.targets)) {}

 private:
  static std::vector<double> relative_weights(const Targets& targets) {
    std::vector<double> weights(targets.rows);
    for (size_t row = 0; row < targets.rows; ++row) {
      weights[row] = targets.weight(row) / math::max(std::fabs(targets.y[0][row]), 1);
    }
    return weights;
  }

  void differentiate(size_t, LossRows rows) const override { mape_derivatives(rows); }
};

/// Squared near 0 and absolute beyond delta, with a sharp or a smooth join.
class HuberLoss : public RobustLoss {
 protected:
  explicit HuberLoss(const LossInputs& inputs)
      : RobustLoss(inputs, inputs.targets.columns, inputs.targets.weights) {}

  /// Each leaf's weighted mean of term(row, leaf), which is from -1 to 1. NaN without rows.
  template <class Term>
  std::vector<double> leaf_means(RowGroups groups, const Term& term) const {
    const double scale = std::ldexp(1, 60 - std::ilogb(total_weight_));
    const auto sums =
        count_rows(ranks_, targets_.rows, 2 * groups.count, [&](Range rows, i64* __restrict sum) {
          for (size_t row = rows.begin; row < rows.end; ++row) {
            const size_t leaf = groups.group(row);
            const double weight = scale * targets_.weight(row) * groups.takes_part(row);
            sum[2 * leaf] += i64(weight * term(row, leaf));
            sum[2 * leaf + 1] += i64(weight);
          }
        });
    std::vector<double> means(groups.count);
    for (size_t leaf = 0; leaf < groups.count; ++leaf) {
      means[leaf] = double(sums[2 * leaf]) / double(sums[2 * leaf + 1]);
    }
    return means;
  }

  /// Friedman's search: each leaf's median, and from there the mean of the clipped residuals.
  std::vector<double> line_search(size_t output, RawScores scores, RowGroups groups,
                                  double delta) const {
    std::vector<double> steps = leaf_quantiles(output, scores, groups);
    if (delta == 0) return steps;
    const Residuals residual = residuals(output, scores);
    const double* medians = steps.data();
    const double per_delta = 1 / delta;
    const std::vector<double> shifts = leaf_means(groups, [=](size_t row, size_t leaf) {
      // In this order of arguments a NaN, from a leaf with no sampled row, becomes a number.
      return math::max(-delta, math::min(delta, residual[row] - medians[leaf])) * per_delta;
    });
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) steps[leaf] += delta * shifts[leaf];
    return steps;
  }
};

/// With a fixed delta a Newton step is a few deltas at most, which stalls on a target of a larger
/// scale. So a leaf whose rows are mostly far off takes the line search instead.
class FixedHuber final : public HuberLoss {
 public:
  FixedHuber(const LossInputs& inputs, bool smooth)
      : HuberLoss(inputs), smooth_(smooth), far_(kFarDeltas * config_.huber_delta) {}

  void refit_leaves(size_t output, RawScores scores, LeafRows rows,
                    std::span<double> steps) const override {
    const RowGroups groups = leaves(rows, steps);
    const std::vector<i64> majority = far_majority(residuals(output, scores), groups);
    if (std::none_of(majority.begin(), majority.end(), [](i64 lead) { return lead > 0; })) return;
    const std::vector<double> searched = line_search(output, scores, groups, config_.huber_delta);
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      if (majority[leaf] > 0 && !std::isnan(searched[leaf])) steps[leaf] = searched[leaf];
    }
  }

 private:
  /// By how much each leaf's far rows outweigh its near ones.
  std::vector<i64> far_majority(Residuals residual, RowGroups groups) const {
    return count_rows(ranks_, residual.rows, groups.count, [&](Range rows, i64* __restrict lead) {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const i64 side = math::sign_of(std::fabs(residual[row]) > far_);
        lead[groups.group(row)] += side * weights_[row] * groups.takes_part(row);
      }
    });
  }

  void differentiate(size_t, LossRows rows) const override {
    (smooth_ ? pseudo_huber_derivatives : huber_derivatives)(rows, config_.huber_delta);
  }

  /// The mean, unless outliers have dragged it far from the median.
  double best_constant(size_t output) const override {
    const double mean = mean_residual(output);
    const double median = RobustLoss::best_constant(output);
    return std::fabs(mean - median) <= far_ ? mean : median;
  }

  bool smooth_;
  double far_;
};

/// Each round sets delta to a quantile of the absolute residuals.
class AdaptiveHuber final : public HuberLoss {
 public:
  explicit AdaptiveHuber(const LossInputs& inputs)
      : HuberLoss(inputs), deltas_(outputs_), distances_(targets_.rows) {}

  void begin_round(RawScores scores, size_t) override {
    for (size_t output = 0; output < outputs_; ++output) {
      const Residuals residual = residuals(output, scores);
      for (size_t row = 0; row < residual.rows; ++row) distances_[row] = std::fabs(residual[row]);
      const Residuals distances{distances_.size(), distances_.data(), nullptr};
      deltas_[output] = group_quantiles(distances, weights_, {}, config_.huber_delta, ranks_)[0];
    }
  }

  void refit_leaves(size_t output, RawScores scores, LeafRows rows,
                    std::span<double> steps) const override {
    const auto searched = line_search(output, scores, leaves(rows, steps), deltas_[output]);
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      if (!std::isnan(searched[leaf])) steps[leaf] = searched[leaf];
    }
  }

 private:
  void differentiate(size_t output, LossRows rows) const override {
    // When most rows are fitted exactly delta is 0, and the loss's limit is the absolute error.
    if (deltas_[output] == 0) return slope_derivatives(rows, -1, 0, 1);
    huber_derivatives(rows, deltas_[output]);
  }

  std::vector<double> deltas_;
  std::vector<double> distances_;
};

}  // namespace

std::unique_ptr<Objective> make_regression_loss(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  if (config.name == "squared_error") return std::make_unique<SquaredError>(inputs);
  if (config.name == "absolute_error") {
    return std::make_unique<Pinball>(inputs, std::vector{0.5}, 2);
  }
  if (config.name == "quantile") {
    check_quantiles(config.quantiles);
    if (config.quantiles.size() > 1) require_one_column(inputs.targets, "A list of quantiles");
    return std::make_unique<Pinball>(inputs, config.quantiles, 1);
  }
  if (config.name == "mape") {
    require_one_column(inputs.targets, inputs.title());
    return std::make_unique<PercentageError>(inputs);
  }
  if (config.name == "huber" && config.convention == Convention::sklearn) {
    check_quantiles({config.huber_delta});
    return std::make_unique<AdaptiveHuber>(inputs);
  }
  if (config.name == "huber" || config.name == "pseudo_huber") {
    check_huber_delta(config.huber_delta);
    return std::make_unique<FixedHuber>(inputs, config.name == "pseudo_huber");
  }
  return nullptr;
}

}  // namespace bocage
