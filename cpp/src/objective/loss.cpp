#include "objective/loss.h"

#include "base/errors.h"
#include "base/limits.h"
#include "base/math.h"
#include "objective/link.h"

namespace bocage {
namespace {

LossPlan plan_loss(const LossConfig& config) {
  for (const auto plan :
       {plan_squared_loss, plan_pinball_loss, plan_expectile_loss, plan_huber_loss,
        plan_log_link_loss, plan_classification_loss, plan_ranking_loss, plan_listwise_loss,
        plan_survival_loss, plan_custom_loss}) {
    if (auto found = plan(config)) return *found;
  }
  reject("There is no loss named '", config.name, "'.");
}

}  // namespace

Loss::Loss(const LossInputs& inputs)
    : config_(inputs.config),
      traits_(inputs.traits),
      roots_(inputs.roots),
      targets_(inputs.targets),
      ranks_(inputs.ranks),
      outputs_(traits_.outputs_for(targets_.columns)),
      total_weight_(total_weight(targets_, ranks_)) {
  if (outputs_ == 0 || outputs_ > kMaxOutputs) {
    reject(inputs.title(), " would have ", outputs_, " outputs. It can have 1 to ", kMaxOutputs,
           ".");
  }
  require_offsets(targets_, outputs_, ranks_);
}

std::vector<double> Loss::initial_scores() const {
  if (!config_.start_from_average || total_weight_ == 0) return std::vector<double>(outputs_);
  const std::vector<double> constants = best_constants();
  for (const double constant : constants) {
    if (std::isfinite(constant)) continue;
    reject("The ", config_.name, " loss overflows on ", targets_.name,
           ". Scale the targets, weights or offsets down.");
  }
  return constants;
}

LossRows Loss::rows_of(size_t output, Range rows, RawScores scores, Planes<double> gradients,
                       Planes<double> hessians) const {
  return {rows.size(),
          targets_.column_for(output) + rows.begin,
          scores[output] + rows.begin,
          targets_.weights.empty() ? nullptr : targets_.weights.data() + rows.begin,
          gradients[output],
          hessians[output]};
}

double Loss::mean_residual(size_t output) const {
  const double* y = targets_.column_for(output);
  const auto mean_from = [&](double origin) {
    return origin +
           mean_of([&](size_t row) { return y[row] - targets_.offset(output, row) - origin; });
  };
  // The second pass removes the first one's rounding, so a constant target is returned exactly.
  return mean_from(mean_from(0));
}

std::vector<double> Loss::allow_for_offsets(std::vector<double> constants) const {
  if (global_sum(ranks_, targets_.offsets.data != nullptr) == 0) return constants;
  return newton_constants(std::move(constants), 1 / config_.steepness);
}

std::vector<double> Loss::newton_constants(std::vector<double> constants, double unit) const {
  constexpr int kMostSteps = 50;
  constexpr double kTolerance = 1e-10;
  std::vector<double> memory(outputs_ * targets_.rows);
  const Planes<double> scores{memory.data(), targets_.rows};
  for (size_t output = 0; output < outputs_; ++output) {
    constants[output] -= mean_of([&](size_t row) { return targets_.offset(output, row); });
  }
  double largest_step = kInfinity;
  for (int steps = 0; steps < kMostSteps && largest_step > kTolerance; ++steps) {
    const auto sums = sum_rows(ranks_, targets_.rows, 2 * outputs_, [&](Range rows, auto terms) {
      for (size_t output = 0; output < outputs_; ++output) {
        for (size_t row = rows.begin; row < rows.end; ++row) {
          scores[output][row] = constants[output] + targets_.offset(output, row);
        }
      }
      derivatives(rows, scores, terms, {terms[outputs_], terms.stride});
    });
    largest_step = 0;
    for (size_t output = 0; output < outputs_; ++output) {
      const double step = math::clamp(-sums[output] / sums[outputs_ + output], -unit, unit);
      constants[output] += step;
      largest_step = math::max(largest_step, std::fabs(step));
    }
  }
  return constants;
}

void PointwiseLoss::derivatives(Range rows, RawScores scores, Planes<double> gradients,
                                Planes<double> hessians) const {
  for (size_t output = 0; output < outputs_; ++output) {
    differentiate(output, rows_of(output, rows, scores, gradients, hessians));
  }
}

std::vector<double> PointwiseLoss::best_constants() const {
  std::vector<double> constants;
  for (size_t output = 0; output < outputs_; ++output) constants.push_back(best_constant(output));
  return constants;
}

LossTraits may_fit_roots(const LossConfig& config, LossTraits traits) {
  traits.settings.push_back("fits_roots");
  if (config.fits_roots) traits.link = Link::signed_square;
  return traits;
}

LossTraits loss_traits(const LossConfig& config) { return plan_loss(config).traits; }

std::unique_ptr<Objective> make_objective(const LossConfig& config, const Targets& given,
                                          Collective& ranks) {
  const auto [traits, make_loss] = plan_loss(config);
  Targets targets = given;
  LossInputs inputs{config, traits, targets, ranks};
  if (config.custom) return make_custom_loss(inputs);
  if (traits.targets != TargetKind::times) {
    if (targets.are_times) reject(inputs.title(), " cannot fit censored times. Use cox or aft.");
    if (traits.outputs) require_one_column(targets, inputs.title());
  }
  if (traits.link == Link::signed_square) {
    auto roots = std::make_shared<std::vector<double>>();
    for (size_t column = 0; column < given.columns; ++column) {
      std::transform(given.y[column], given.y[column] + given.rows, std::back_inserter(*roots),
                     signed_root);
    }
    targets.y = {roots->data(), given.rows};
    inputs.roots = roots;
  }
  return make_loss(inputs);
}

}  // namespace bocage
