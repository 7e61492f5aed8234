// Losses for the time until an event, of which some rows show only bounds.
#include "base/math.h"
#include "objective/event_times.h"
#include "objective/loss.h"
#include "objective/risk_sets.h"
#include "objective/survival_rows.h"

namespace bocage {
namespace {

/// Where the curvature falls off exponentially, the best step is about the logarithm of Newton's.
double tempered(double newton_step) {
  const double limit = math::log1p(std::fabs(newton_step)) + 1;
  return math::clamp(newton_step, -limit, limit);
}

/// Cox's partial likelihood: each event is a softmax over its risk set. A score is a log hazard.
class Cox final : public Loss {
 public:
  explicit Cox(const LossInputs& inputs)
      : Loss(inputs), sets_(targets_, inputs.title(), ranks_), sums_(sets_.times().size() + 1) {}

  void begin_round(RawScores scores, size_t) override {
    const std::span<const double> totals = sets_.total_risks(scores[0]);
    RunningSums sums;
    for (size_t set = 0; set < totals.size(); ++set) {
      const double per_risk = 1 / totals[set], hazard = sets_.events()[set] * per_risk;
      sums_[set + 1] = sums = {sums.hazard + hazard, sums.per_risk + hazard * per_risk};
    }
  }

  /// The gradient is the row's expected events less its observed ones.
  void derivatives(Range rows, RawScores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const RunningSums sums = sums_[sets_.memberships()[row]];
      const double weight = targets_.weight(row), risk = sets_.row_risks()[row];
      // A heavy row counts as several, each of which has only its own share of a set.
      const double own_risk = targets_.weights.empty() ? risk : risk / math::max(weight, 1);
      const double observed = weight * double(targets_.y[1][row] < kInfinity);
      gradients[0][row - rows.begin] = risk * sums.hazard - observed;
      hessians[0][row - rows.begin] = risk * math::max(sums.hazard - own_risk * sums.per_risk, 0);
    }
  }

  double safeguard(double newton_step, double) const override { return tempered(newton_step); }

 private:
  /// Over the first sets, the sums of events / total risk, and of that over the total risk again.
  struct RunningSums {
    double hazard = 0;
    double per_risk = 0;
  };

  /// Any constant is as good as another. This one keeps the risks near 1.
  std::vector<double> best_constants() const override {
    return {0 - mean_of([&](size_t row) { return targets_.offset(0, row); })};
  }

  RiskSets sets_;
  std::vector<RunningSums> sums_;  // by the number of sets
};

/// The likelihood of ln(time) = score + scale * noise, for any censoring.
class AcceleratedFailureTime final : public Loss {
 public:
  explicit AcceleratedFailureTime(const LossInputs& inputs)
      : Loss(inputs), times_(targets_, inputs.title(), ranks_) {}

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    aft_derivatives(
        {rows.size(), times_.lower.data() + rows.begin, times_.upper.data() + rows.begin,
         scores[0] + rows.begin, config_.aft_noise, config_.aft_scale},
        gradients[0], hessians[0]);
    if (targets_.weights.empty()) return;
    for (size_t i = 0; i < rows.size(); ++i) {
      gradients[0][i] *= targets_.weights[rows.begin + i];
      hessians[0][i] *= targets_.weights[rows.begin + i];
    }
  }

  double safeguard(double newton_step, double) const override {
    if (config_.aft_noise == Noise::normal) return newton_step;
    return config_.aft_scale * tempered(newton_step / config_.aft_scale);
  }

 private:
  std::vector<double> best_constants() const override {
    const auto bound = [&](size_t row) {
      return times_.upper[row] < kInfinity ? times_.upper[row] : times_.lower[row];
    };
    const auto is_known = [&](size_t row) { return double(bound(row) > -kInfinity); };
    const double typical =
        mean_of([&](size_t row) { return is_known(row) ? bound(row) : 0; }) / mean_of(is_known);
    return newton_constants({typical}, config_.aft_scale);
  }

  LogTimes times_;
};

std::unique_ptr<Objective> make_aft(const LossInputs& inputs) {
  check_positive("The scale of aft", inputs.config.aft_scale);
  require_events(inputs.targets, inputs.title(), inputs.ranks);
  return std::make_unique<AcceleratedFailureTime>(inputs);
}

}  // namespace

std::optional<LossPlan> plan_survival_loss(const LossConfig& config) {
  LossTraits traits{.targets = TargetKind::times, .link = Link::exp, .outputs = 1};
  if (config.name == "cox") {
    traits.scores = ScoreMeaning::log_hazard;
    return LossPlan{traits, make<Cox>};
  }
  if (config.name != "aft") return {};
  traits.settings = {"aft_noise", "aft_scale"};
  return LossPlan{traits, make_aft};
}

}  // namespace bocage
