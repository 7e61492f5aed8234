// Losses whose best constant is a quantile of the residuals.
#include "base/math.h"
#include "objective/robust.h"

namespace bocage {
namespace {

/// The pinball loss at one or several levels, or twice that at the median: the absolute error.
class Pinball : public RobustLoss {
 public:
  Pinball(const LossInputs& inputs, std::vector<double> levels, double slope)
      : RobustLoss(inputs, inputs.targets.weights),
        levels_(std::move(levels)),
        slope_(slope),
        ties_pull_up_(outputs_) {}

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

 protected:
  double level(size_t output) const override { return levels_[levels_.size() > 1 ? output : 0]; }

  void differentiate(size_t output, LossRows rows) const override {
    const double under = -slope_ * level(output);
    slope_derivatives(rows, under, ties_pull_up_[output] ? under : 0, under + slope_);
  }

 private:
  std::vector<double> levels_;
  double slope_;  // by how much the gradient jumps at the corner
  std::vector<bool> ties_pull_up_;
};

/// XGBoost's way: the corner is rounded off, over a share of the residuals' scale, and the hessian
/// is that of a parabola which lies above the loss. Splits then see how spread out each side is.
class SmoothedPinball final : public Pinball {
 public:
  SmoothedPinball(const LossInputs& inputs, std::vector<double> levels, double slope)
      : Pinball(inputs, std::move(levels), slope), is_absolute_(slope == 2), scales_(outputs_) {}

  /// The scale is the squared mean of the residuals' roots. If most residuals are far below it,
  /// outliers have set it and would be fitted as by squared error, so the round is not smoothed.
  void begin_round(RawScores scores, size_t) override {
    constexpr double kFarBelow = 1. / 8;
    for (size_t output = 0; output < outputs_; ++output) {
      const Residuals residual = residuals(output, scores);
      const double root =
          sum_rows(ranks_, residual.rows, 1,
                   [&](Range rows, Planes<double> terms) {
                     root_distances(rows_of(output, rows, scores, terms, terms), terms[0]);
                   })[0] /
          total_weight_;
      const bool typical = majority_beyond(kFarBelow * root * root, residual, {})[0] > 0;
      scales_[output] = typical && root > 0x1p-400 ? root * root : 0;
    }
  }

 private:
  double newton_reach(size_t output) const override { return kFarScales * scales_[output]; }

  void differentiate(size_t output, LossRows rows) const override {
    if (scales_[output] == 0) return Pinball::differentiate(output, rows);
    if (is_absolute_) return smooth_absolute_derivatives(rows, scales_[output]);
    smooth_pinball_derivatives(rows, scales_[output], level(output));
  }

  bool is_absolute_;
  std::vector<double> scales_;  // 0 in a round that is not smoothed
};

/// |y - score| / max(|y|, 1): an absolute error with other weights.
class PercentageError final : public RobustLoss {
 public:
  explicit PercentageError(const LossInputs& inputs)
      : RobustLoss(inputs, relative_weights(inputs.targets)) {}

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

std::unique_ptr<Objective> make_pinball(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  const bool absolute = config.name == "absolute_error";
  const std::vector<double> levels = absolute ? std::vector{0.5} : config.quantiles;
  check_quantiles(levels);
  const double slope = absolute ? 2 : 1;
  if (config.convention == Convention::xgboost) {
    return std::make_unique<SmoothedPinball>(inputs, levels, slope);
  }
  return std::make_unique<Pinball>(inputs, levels, slope);
}

}  // namespace

std::optional<LossPlan> plan_pinball_loss(const LossConfig& config) {
  if (config.name == "mape") {
    return LossPlan{may_fit_roots(config, {.outputs = 1}), make<PercentageError>};
  }
  if (config.name == "absolute_error") return LossPlan{may_fit_roots(config, {}), make_pinball};
  if (config.name != "quantile") return {};
  const LossTraits one{.settings = {"quantiles"}};
  const LossTraits several{
      .link = Link::sorted, .outputs = config.quantiles.size(), .settings = one.settings};
  return LossPlan{config.quantiles.size() > 1 ? several : may_fit_roots(config, one), make_pinball};
}

}  // namespace bocage
