#include "objective/loss.h"

#include "base/errors.h"
#include "base/limits.h"
#include "base/math.h"

namespace bocage {

Loss::Loss(const LossInputs& inputs, size_t outputs)
    : config_(inputs.config),
      targets_(inputs.targets),
      ranks_(inputs.ranks),
      outputs_(outputs),
      total_weight_(total_weight(targets_, ranks_)) {
  if (outputs == 0 || outputs > kMaxOutputs) {
    reject(inputs.title(), " would have ", outputs, " outputs. It can have 1 to ", kMaxOutputs,
           ".");
  }
  require_offsets(targets_, outputs, ranks_);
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
  constexpr int kMostSteps = 50;
  constexpr double kTolerance = 1e-10;
  if (global_sum(ranks_, targets_.offsets.data != nullptr) == 0) return constants;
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
      const double step = math::clamp(-sums[output] / sums[outputs_ + output], -1, 1);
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

std::unique_ptr<Objective> make_objective(const LossConfig& config, const Targets& targets,
                                          Collective& ranks) {
  for (const auto make : {make_squared_loss, make_pinball_loss, make_huber_loss, make_log_link_loss,
                          make_classification_loss, make_ranking_loss, make_custom_loss}) {
    if (auto objective = make({config, targets, ranks})) return objective;
  }
  reject("There is no loss named '", config.name, "'.");
}

}  // namespace bocage
