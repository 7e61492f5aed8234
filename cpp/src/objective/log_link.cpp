// The Tweedie losses, whose raw score is the logarithm of the mean. Variance grows as the mean to
// a power: 1 for Poisson counts, 2 for gamma amounts, and in between for sums of claims.
//
// A row's gradient is expected - observed, with expected = mean^(2 - power) and
// observed = y mean^(1 - power). So a leaf's best step is known: ln(sum observed / sum expected).
#include "base/errors.h"
#include "base/math.h"
#include "objective/loss.h"

namespace bocage {
namespace {

/// Where an all-zero target starts, for want of a logarithm.
constexpr double kScoreOfZero = -50;

class LogLinkLoss final : public PointwiseLoss {
 public:
  LogLinkLoss(const LossInputs& inputs, double power, double hessian_factor)
      : PointwiseLoss(inputs), power_(power), hessian_factor_(hessian_factor) {}

  /// Newton's step is kept while it is near the best one, both being functions of the same ratio.
  double safeguard(double newton_step, double hessian) const override {
    constexpr double kLargestOvershoot = 1;
    const double step = newton_step * hessian_factor_;
    const double observed = 1 + (2 - power_) * step;
    const double expected = 1 - (power_ - 1) * step;
    if (!(observed > 0 && expected > 0)) return hasten(newton_step, 0, hessian);
    const double ratio = observed / expected;
    const double limit = std::fabs(math::log(ratio)) + kLargestOvershoot;
    return hasten(math::clamp(newton_step, -limit, limit), ratio, hessian);
  }

 private:
  /// A Poisson step cannot fall by more than 1, however far the mean has to go. Counts have no
  /// units, so they can prove that it is far: even with a few more, too few were seen.
  double hasten(double step, double ratio, double hessian) const {
    constexpr double kDoubt = 10;
    constexpr double kFarRatio = 0.1;
    if (power_ != 1) return step;
    const double expected = hessian / hessian_factor_;
    const double cautious = (ratio * expected + kDoubt) / (expected + kDoubt);
    return cautious < kFarRatio ? math::log(cautious) : step;
  }

  void differentiate(size_t, LossRows rows) const override {
    if (power_ == 1) return poisson_derivatives(rows, hessian_factor_);
    if (power_ == 2) return gamma_derivatives(rows);
    tweedie_derivatives(rows, power_);
  }

  double best_constant(size_t output) const override {
    const auto mean_to = [&](double exponent, size_t row) {
      if (targets_.offsets.data == nullptr) return 1.0;
      return math::exp(exponent * targets_.offsets[output][row]);
    };
    const double* y = targets_.column_for(output);
    const double observed = mean_of([&](size_t row) { return y[row] * mean_to(1 - power_, row); });
    const double expected = mean_of([&](size_t row) { return mean_to(2 - power_, row); });
    return observed == 0 ? kScoreOfZero : math::log(observed / expected);
  }

  double power_;
  double hessian_factor_;
};

std::unique_ptr<Objective> make_log_link(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  const bool poisson = config.name == "poisson";
  const double power = poisson ? 1 : config.name == "gamma" ? 2 : config.tweedie_power;
  check_tweedie_power(power);
  require_domain(inputs.targets, power == 2 ? Domain::positive : Domain::not_negative,
                 inputs.title(), inputs.ranks);
  const double hessian_factor = poisson ? math::exp(config.poisson_damping) : 1;
  return std::make_unique<LogLinkLoss>(inputs, power, hessian_factor);
}

}  // namespace

std::optional<LossPlan> plan_log_link_loss(const LossConfig& config) {
  LossTraits traits{.link = Link::exp};
  if (config.name == "poisson") {
    traits.settings = {"poisson_damping"};
  } else if (config.name == "tweedie") {
    traits.settings = {"tweedie_power"};
  } else if (config.name != "gamma") {
    return {};
  }
  return LossPlan{traits, make_log_link};
}

}  // namespace bocage
