#include "objective/loss.h"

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

}  // namespace

std::unique_ptr<Objective> make_squared_loss(const LossInputs& inputs) {
  if (inputs.config.name != "squared_error") return nullptr;
  return std::make_unique<SquaredError>(inputs);
}

}  // namespace bocage
