// Squared errors, of the target or of its logarithm.
#include "base/math.h"
#include "objective/loss.h"

namespace bocage {
namespace {

/// (y - score)^2 / 2.
class SquaredError final : public PointwiseLoss {
 public:
  explicit SquaredError(const LossInputs& inputs) : PointwiseLoss(inputs) {}

 private:
  void differentiate(size_t, LossRows rows) const override { squared_derivatives(rows); }

  double best_constant(size_t output) const override { return mean_residual(output); }
};

/// (ln(1 + y) - ln(1 + score))^2 / 2.
class SquaredLogError final : public PointwiseLoss {
 public:
  explicit SquaredLogError(const LossInputs& inputs) : PointwiseLoss(inputs) {
    require_domain(targets_, Domain::above_minus_one, inputs.title(), ranks_);
  }

 private:
  void differentiate(size_t, LossRows rows) const override { squared_log_derivatives(rows); }

  double best_constant(size_t output) const override {
    const double* y = targets_.column_for(output);
    const double typical = math::exp(mean_of([&](size_t row) { return math::log1p(y[row]); })) - 1;
    return typical - mean_of([&](size_t row) { return targets_.offset(output, row); });
  }
};

}  // namespace

std::optional<LossPlan> plan_squared_loss(const LossConfig& config) {
  if (config.name == "squared_log_error") return LossPlan{{}, make<SquaredLogError>};
  if (config.name != "squared_error") return {};
  return LossPlan{may_fit_roots(config, {}), make<SquaredError>};
}

}  // namespace bocage
