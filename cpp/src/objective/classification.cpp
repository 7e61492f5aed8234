// Losses for labels and probabilities.
#include "base/errors.h"
#include "base/math.h"
#include "objective/link.h"
#include "objective/loss.h"
#include "objective/rough_softmax.h"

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

/// -y ln p - (1 - y) ln(1 - p), for labels or probabilities y, in one column or several. For many
/// classes, each output sets one class against the rest.
class LogLoss final : public PointwiseLoss {
 public:
  explicit LogLoss(const LossInputs& inputs) : PointwiseLoss(inputs) {
    check_positive("The steepness of a logistic loss", config_.steepness);
    if (config_.positive_weight > 0 && config_.positive_weight < kInfinity) return;
    reject("The positive class's weight must be above 0, but it is ", config_.positive_weight, ".");
  }

  double safeguard(double newton_step, double) const override {
    return limit_log_odds(newton_step * config_.steepness, config_.convention) / config_.steepness;
  }

 private:
  bool has_classes() const { return traits_.targets == TargetKind::classes; }

  void differentiate(size_t output, LossRows rows) const override {
    if (has_classes()) {
      for (size_t i = 0; i < rows.count; ++i) rows.gradients[i] = rows.y[i] == double(output);
      rows.y = rows.gradients;
    }
    logistic_derivatives(rows, config_.positive_weight, config_.steepness);
  }

  double best_constant(size_t output) const override {
    double start = log_odds(mean_of([&, y = targets_.column_for(output)](size_t row) {
      return has_classes() ? double(y[row] == double(output)) : y[row];
    }));
    // LightGBM leaves the positive class's weight out of the start.
    if (config_.convention != Convention::lightgbm) start += math::log(config_.positive_weight);
    return start / config_.steepness;
  }

  std::vector<double> best_constants() const override {
    return allow_for_offsets(PointwiseLoss::best_constants());
  }
};

/// AdaBoost's loss, y e^-score + (1 - y) e^score. It is least at half the log-odds.
class ExponentialLoss final : public PointwiseLoss {
 public:
  explicit ExponentialLoss(const LossInputs& inputs) : PointwiseLoss(inputs) {}

 private:
  void differentiate(size_t, LossRows rows) const override { exponential_derivatives(rows); }

  double best_constant(size_t output) const override {
    return log_odds(mean_of([y = targets_.column_for(output)](size_t row) { return y[row]; })) / 2;
  }

  std::vector<double> best_constants() const override {
    return allow_for_offsets(PointwiseLoss::best_constants());
  }
};

/// Log loss of p = 1 - e^(-exposure * rate), where the rate is the softplus of the score and a
/// row's weight is its exposure. With an exposure of 1, p is the logistic function of the score.
class IntensityLoss final : public Loss {
 public:
  explicit IntensityLoss(const LossInputs& inputs) : Loss(inputs) {}

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    const LossRows run = rows_of(0, rows, scores, gradients, hessians);
    if (run.weights == nullptr) return logistic_derivatives(run, 1, 1);
    for (size_t i = 0; i < run.count; ++i) run.hessians[i] = targets_.exposure(rows.begin + i);
    intensity_derivatives(run);
  }

  double safeguard(double newton_step, double) const override {
    return limit_log_odds(newton_step, config_.convention);
  }

 private:
  /// LightGBM's start, at which the rate is the mean target.
  std::vector<double> best_constants() const override {
    const double share = mean_of([&](size_t row) { return targets_.y[0][row]; });
    return allow_for_offsets(invert_link(link(), 1, {math::max(share, kLeastShare)}));
  }
};

/// max(0, 1 - score) for the second class, and max(0, 1 + score) for the first.
class Hinge final : public PointwiseLoss {
 public:
  explicit Hinge(const LossInputs& inputs) : PointwiseLoss(inputs) {
    require_domain(targets_, Domain::binary, inputs.title(), ranks_);
  }

 private:
  void differentiate(size_t, LossRows rows) const override { hinge_derivatives(rows); }

  /// XGBoost's start: the commoner label.
  double best_constant(size_t output) const override {
    return mean_of([y = targets_.column_for(output)](size_t row) { return y[row]; }) > 0.5;
  }
};

/// -ln p of the row's class, with one output for each class.
class Softmax final : public Loss {
 public:
  explicit Softmax(const LossInputs& inputs) : Loss(inputs) {}

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    apply_link(Link::softmax, 1, outputs_, rows.size(), from_row(scores, rows.begin), gradients);
    for (size_t label = 0; label < outputs_; ++label) {
      LossRows run = rows_of(label, rows, scores, gradients, hessians);
      run.scores = run.gradients;
      softmax_derivatives(run, double(label), hessian_factor());
    }
  }

  void rough_derivatives(Range rows, RawScores scores, Planes<double> gradients,
                         Planes<double> hessians) const override {
    const LossRows first = rows_of(0, rows, scores, gradients, hessians);
    rough_softmax_derivatives({first, outputs_, scores.stride, gradients.stride}, hessian_factor());
  }

  double safeguard(double newton_step, double) const override {
    return limit_log_odds(newton_step, config_.convention);
  }

 private:
  /// Every class steps at once on the hessian's diagonal alone, so the steps must be shortened.
  double hessian_factor() const {
    if (!config_.shortens_softmax_steps) return 1;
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

template <class SomeLoss>
std::unique_ptr<Objective> make_for_labels(const LossInputs& inputs) {
  if (inputs.traits.targets == TargetKind::classes) {
    require_classes(inputs.targets, inputs.config.classes, inputs.title(), inputs.ranks);
  } else {
    require_domain(inputs.targets, Domain::probability, inputs.title(), inputs.ranks);
  }
  return make<SomeLoss>(inputs);
}

}  // namespace

std::optional<LossPlan> plan_classification_loss(const LossConfig& config) {
  using enum TargetKind;
  const std::string& name = config.name;
  if (name == "log_loss") {
    return LossPlan{{.targets = shares,
                     .link = Link::logistic,
                     .link_scale = config.steepness,
                     .settings = {"positive_weight", "steepness"},
                     .counterpart = "softmax"},
                    make_for_labels<LogLoss>};
  }
  if (name == "raw_log_loss") {
    return LossPlan{
        {.targets = shares, .settings = {"positive_weight"}, .scores = ScoreMeaning::log_odds},
        make_for_labels<LogLoss>};
  }
  if (name == "one_vs_rest") {
    return LossPlan{{.targets = classes,
                     .link = Link::logistic,
                     .link_scale = config.steepness,
                     .outputs = config.classes,
                     .settings = {"positive_weight", "steepness"},
                     .counterpart = "log_loss"},
                    make_for_labels<LogLoss>};
  }
  if (name == "softmax") {
    return LossPlan{{.targets = classes,
                     .link = Link::softmax,
                     .outputs = config.classes,
                     .counterpart = "log_loss"},
                    make_for_labels<Softmax>};
  }
  if (name == "exponential") {
    return LossPlan{{.targets = two_classes, .link = Link::logistic, .link_scale = 2},
                    make_for_labels<ExponentialLoss>};
  }
  if (name == "intensity") {
    return LossPlan{{.targets = shares, .link = Link::softplus, .outputs = 1},
                    make_for_labels<IntensityLoss>};
  }
  if (name == "hinge") return LossPlan{{.targets = shares, .link = Link::step}, make<Hinge>};
  return {};
}

}  // namespace bocage
