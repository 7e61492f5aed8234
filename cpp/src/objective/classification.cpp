// Losses whose raw scores are log-odds.
#include "base/errors.h"
#include "base/math.h"
#include "objective/link.h"
#include "objective/loss.h"

namespace bocage {
namespace {

/// The share given to a class without rows, so that its logarithm is finite.
constexpr double kLeastShare = 0x1p-52;

double log_odds(double share) {
  return math::log(math::max(share, kLeastShare) / math::max(1 - share, kLeastShare));
}

/// A leaf of confidently wrong rows has almost no hessian, and its step can reach millions. No
/// step need be longer than the way from an even chance to certainty. scikit-learn has no limit.
double limit_log_odds(double step, Convention convention) {
  constexpr double kLongestStep = 36;
  return convention == Convention::sklearn ? step : math::clamp(step, -kLongestStep, kLongestStep);
}

/// -y ln p - (1 - y) ln(1 - p), for labels or probabilities y, in one column or several.
class LogLoss final : public PointwiseLoss {
 public:
  explicit LogLoss(const LossInputs& inputs) : PointwiseLoss(inputs, inputs.targets.columns) {}

  Link link() const override { return Link::logistic; }

  double safeguard(double newton_step, double) const override {
    return limit_log_odds(newton_step, config_.convention);
  }

 private:
  void differentiate(size_t, LossRows rows) const override {
    logistic_derivatives(rows, config_.positive_weight);
  }

  double best_constant(size_t output) const override {
    const double start =
        log_odds(mean_of([y = targets_.column_for(output)](size_t row) { return y[row]; }));
    // LightGBM leaves the positive class's weight out of the start.
    if (config_.convention == Convention::lightgbm) return start;
    return start + math::log(config_.positive_weight);
  }

  std::vector<double> best_constants() const override {
    return allow_for_offsets(PointwiseLoss::best_constants());
  }
};

/// AdaBoost's loss, y e^-score + (1 - y) e^score. It is least at half the log-odds.
class ExponentialLoss final : public PointwiseLoss {
 public:
  explicit ExponentialLoss(const LossInputs& inputs)
      : PointwiseLoss(inputs, inputs.targets.columns) {}

  Link link() const override { return Link::logistic; }

  double link_scale() const override { return 2; }

 private:
  void differentiate(size_t, LossRows rows) const override { exponential_derivatives(rows); }

  double best_constant(size_t output) const override {
    return log_odds(mean_of([y = targets_.column_for(output)](size_t row) { return y[row]; })) / 2;
  }

  std::vector<double> best_constants() const override {
    return allow_for_offsets(PointwiseLoss::best_constants());
  }
};

/// -ln p of the row's class, with one output for each class.
class Softmax final : public Loss {
 public:
  explicit Softmax(const LossInputs& inputs) : Loss(inputs, inputs.config.classes) {}

  Link link() const override { return Link::softmax; }

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    apply_link(Link::softmax, 1, outputs_, rows.size(), from_row(scores, rows.begin), gradients);
    for (size_t label = 0; label < outputs_; ++label) {
      LossRows run = rows_of(label, rows, scores, gradients, hessians);
      run.scores = run.gradients;
      softmax_derivatives(run, double(label), hessian_factor());
    }
  }

  double safeguard(double newton_step, double) const override {
    return limit_log_odds(newton_step, config_.convention);
  }

 private:
  /// Every class steps at once on the hessian's diagonal alone, so the steps must be shortened.
  double hessian_factor() const {
    if (config_.convention == Convention::xgboost || outputs_ == 1) return 2;
    return double(outputs_) / double(outputs_ - 1);
  }

  std::vector<double> best_constants() const override {
    std::vector<double> scores =
        sum_rows(ranks_, targets_.rows, outputs_, [&](Range rows, Planes<double> terms) {
          std::fill_n(terms.data, outputs_ * terms.stride, 0.0);
          for (size_t row = rows.begin; row < rows.end; ++row) {
            terms[size_t(targets_.y[0][row])][row - rows.begin] = targets_.weight(row);
          }
        });
    double total = 0;
    for (double& score : scores) {
      score = math::log(math::max(score / total_weight_, kLeastShare));
      total += score;
    }
    if (config_.convention != Convention::lightgbm) {
      for (double& score : scores) score -= total / double(outputs_);
    }
    return allow_for_offsets(scores);
  }
};

}  // namespace

std::unique_ptr<Objective> make_classification_loss(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  if (config.name == "softmax") {
    require_classes(inputs.targets, config.classes, inputs.title(), inputs.ranks);
    return std::make_unique<Softmax>(inputs);
  }
  if (config.name != "log_loss" && config.name != "exponential") return nullptr;
  require_domain(inputs.targets, Domain::probability, inputs.title(), inputs.ranks);
  if (config.name == "exponential") return std::make_unique<ExponentialLoss>(inputs);
  if (!(config.positive_weight > 0 && config.positive_weight < kInfinity)) {
    reject("The positive class's weight must be above 0, but it is ", config.positive_weight, ".");
  }
  return std::make_unique<LogLoss>(inputs);
}

}  // namespace bocage
