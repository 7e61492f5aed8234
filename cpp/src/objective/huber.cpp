// Losses that are squared near 0 and absolute beyond delta, with a sharp or a smooth join.
#include "base/math.h"
#include "objective/robust.h"

namespace bocage {
namespace {

class HuberLoss : public RobustLoss {
 protected:
  HuberLoss(const LossInputs& inputs, double delta)
      : RobustLoss(inputs, inputs.targets.weights), deltas_(outputs_, delta) {}

  std::vector<double> deltas_;  // by output

 private:
  /// Each leaf's median, and from there the mean of the clipped residuals.
  std::vector<double> line_search(size_t output, Residuals residual, RowGroups leaves) const final {
    std::vector<double> steps = RobustLoss::line_search(output, residual, leaves);
    const double delta = deltas_[output];
    if (!std::isnormal(delta)) return steps;
    const double* medians = steps.data();
    const double per_delta = 1 / delta;
    const std::vector<double> shifts = leaf_means(leaves, [=](size_t row, size_t leaf) {
      // In this order of arguments a NaN, from a leaf with no sampled row, becomes a number.
      return math::max(-delta, math::min(delta, residual[row] - medians[leaf])) * per_delta;
    });
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) steps[leaf] += delta * shifts[leaf];
    return steps;
  }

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
};

/// With a fixed delta a Newton step is a few deltas at most, which stalls on a target of a larger
/// scale. So a leaf whose rows are mostly far off takes the line search instead.
class FixedHuber final : public HuberLoss {
 public:
  using Formula = Kernel<void(LossRows, double)>;

  /// `reach` is how many deltas make a row far off.
  FixedHuber(const LossInputs& inputs, Formula kernel, double delta, double reach)
      : HuberLoss(inputs, delta), kernel_(kernel), reach_(reach) {}

 private:
  double newton_reach(size_t output) const override { return reach_ * deltas_[output]; }

  void differentiate(size_t output, LossRows rows) const override {
    kernel_(rows, deltas_[output]);
  }

  /// The mean, unless outliers have dragged it far from the median.
  double best_constant(size_t output) const override {
    const double mean = mean_residual(output);
    const double median = RobustLoss::best_constant(output);
    return std::fabs(mean - median) <= newton_reach(output) ? mean : median;
  }

  Formula kernel_;
  double reach_;
};

/// Each round sets delta to a quantile of the absolute residuals.
class AdaptiveHuber final : public HuberLoss {
 public:
  explicit AdaptiveHuber(const LossInputs& inputs)
      : HuberLoss(inputs, inputs.config.huber_delta), distances_(targets_.rows) {}

  void begin_round(RawScores scores, size_t) override {
    for (size_t output = 0; output < outputs_; ++output) {
      const Residuals residual = residuals(output, scores);
      for (size_t row = 0; row < residual.rows; ++row) distances_[row] = std::fabs(residual[row]);
      const Residuals distances{distances_.size(), distances_.data(), nullptr};
      deltas_[output] = group_quantiles(distances, weights_, {}, config_.huber_delta, ranks_)[0];
    }
  }

 private:
  void differentiate(size_t output, LossRows rows) const override {
    // When most rows are fitted exactly delta is 0, and the loss's limit is the absolute error.
    if (deltas_[output] == 0) return slope_derivatives(rows, -1, 0, 1);
    huber_derivatives(rows, deltas_[output]);
  }

  std::vector<double> distances_;
};

std::unique_ptr<Objective> make_huber(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  if (config.name == "huber" && config.convention == Convention::sklearn) {
    check_quantiles({config.huber_delta});
    return std::make_unique<AdaptiveHuber>(inputs);
  }
  check_huber_delta(config.huber_delta);
  const auto kernel = config.name == "huber" ? huber_derivatives : pseudo_huber_derivatives;
  return std::make_unique<FixedHuber>(inputs, kernel, config.huber_delta, kFarDeltas);
}

/// Newton's step for a residual of k widths is k + 1 times too long, which shrinkage makes up for
/// only while k is small.
std::unique_ptr<Objective> make_fair(const LossInputs& inputs) {
  constexpr double kFarWidths = 8;
  check_positive("The width of the fair loss", inputs.config.fair_width);
  return std::make_unique<FixedHuber>(inputs, fair_derivatives, inputs.config.fair_width,
                                      kFarWidths);
}

}  // namespace

std::optional<LossPlan> plan_huber_loss(const LossConfig& config) {
  if (config.name == "fair") {
    return LossPlan{may_fit_roots(config, {.settings = {"fair_width"}}), make_fair};
  }
  if (config.name != "huber" && config.name != "pseudo_huber") return {};
  return LossPlan{{.settings = {"huber_delta"}}, make_huber};
}

}  // namespace bocage
