// A loss given by the user's own function, which sees all of a rank's rows once a round.
#include <cmath>

#include "base/errors.h"
#include "objective/loss.h"

namespace bocage {
namespace {

class CustomLoss final : public Loss {
 public:
  explicit CustomLoss(const LossInputs& inputs)
      : Loss(inputs),
        memory_(2 * outputs_ * targets_.rows),
        gradients_{memory_.data(), targets_.rows},
        hessians_{gradients_[outputs_], targets_.rows} {}

  void begin_round(RawScores scores, size_t round) override {
    std::string complaint;
    if (targets_.rows > 0) {
      config_.custom(scores, outputs_, targets_.rows, gradients_, hessians_);
      complaint = find_not_finite(gradients_, "gradient", round);
      if (complaint.empty()) complaint = find_not_finite(hessians_, "hessian", round);
    }
    reject_together(ranks_, complaint);
  }

  /// Where the loss is concave its hessian counts as 0: a negative one would step uphill.
  void derivatives(Range rows, RawScores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    for (size_t output = 0; output < outputs_; ++output) {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const double weight = targets_.weight(row);
        gradients[output][row - rows.begin] = weight * gradients_[output][row];
        hessians[output][row - rows.begin] = weight * std::max(hessians_[output][row], 0.0);
      }
    }
  }

 private:
  std::string find_not_finite(Planes<const double> values, const char* what, size_t round) const {
    const std::span all(values.data, outputs_ * targets_.rows);
    if (largest_exponent(all) != kNotFiniteExponent) return "";
    return "In round " + std::to_string(round) + ", the custom loss's " + what + " in " +
           find_refused(targets_, values, outputs_, [](double x) { return std::isfinite(x); }) +
           ". It must return finite numbers.";
  }

  std::vector<double> memory_;
  Planes<double> gradients_;
  Planes<double> hessians_;
};

}  // namespace

std::unique_ptr<Objective> make_custom_loss(const LossInputs& inputs) {
  if (!inputs.config.custom) reject("A custom loss needs a function that returns its derivatives.");
  return std::make_unique<CustomLoss>(inputs);
}

/// It has the link and the outputs of the usual loss for its number of classes.
std::optional<LossPlan> plan_custom_loss(const LossConfig& config) {
  if (config.name != "custom") return {};
  LossTraits traits;
  if (config.classes == 2) {
    traits = {.targets = TargetKind::shares, .link = Link::logistic};
  } else if (config.classes > 0) {
    traits = {.targets = TargetKind::classes, .link = Link::softmax, .outputs = config.classes};
  }
  return LossPlan{traits, make_custom_loss};
}

}  // namespace bocage
