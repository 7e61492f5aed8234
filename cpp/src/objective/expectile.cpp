// Squared error that weighs targets above the prediction by a level, and the others by 1 - level.
#include "base/math.h"
#include "objective/link.h"
#include "objective/loss.h"

namespace bocage {
namespace {

/// With several levels, each output after the first sets the gap above the one before. It moves
/// the predictions of all later levels, so its derivatives are sums over those.
class Expectile final : public Loss {
 public:
  explicit Expectile(const LossInputs& inputs) : Loss(inputs) {}

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    apply_link(link(), 1, outputs_, rows.size(), from_row(scores, rows.begin), gradients);
    for (size_t output = 0; output < outputs_; ++output) {
      LossRows run = rows_of(output, rows, scores, gradients, hessians);
      run.scores = run.gradients;
      expectile_derivatives(run, level(output));
    }
    if (link() != Link::gaps) return;
    for (size_t output = outputs_ - 1; output > 0; --output) {
      chain_through_gap(rows_of(output, rows, scores, gradients, hessians), gradients[output - 1],
                        hessians[output - 1]);
    }
  }

 private:
  double level(size_t output) const { return config_.quantiles[link() == Link::gaps ? output : 0]; }

  /// Newton's method from the mean. It is exact once no row changes sides. XGBoost takes one step.
  double best_prediction(size_t output) const {
    const int most_steps = config_.convention == Convention::xgboost ? 1 : 50;
    const size_t offset_column = link() == Link::gaps ? 0 : output;
    const auto target = [&, y = targets_.column_for(output)](size_t row) {
      return y[row] - targets_.offset(offset_column, row);
    };
    double best = mean_residual(offset_column), previous = kMissing;
    const auto side = [&](size_t row) {
      return target(row) > best ? level(output) : 1 - level(output);
    };
    for (int step = 0; step < most_steps && best != previous; ++step) {
      previous = best;
      best += mean_of([&](size_t row) { return side(row) * (target(row) - best); }) / mean_of(side);
    }
    return best;
  }

  std::vector<double> best_constants() const override {
    std::vector<double> best;
    for (size_t output = 0; output < outputs_; ++output) best.push_back(best_prediction(output));
    return invert_link(link(), 1, best);
  }
};

std::unique_ptr<Objective> make_expectile(const LossInputs& inputs) {
  check_quantiles(inputs.config.quantiles);
  return std::make_unique<Expectile>(inputs);
}

}  // namespace

std::optional<LossPlan> plan_expectile_loss(const LossConfig& config) {
  if (config.name != "expectile") return {};
  LossTraits traits{.settings = {"quantiles"}};
  if (config.quantiles.size() > 1) {
    traits.link = Link::gaps;
    traits.outputs = config.quantiles.size();
  }
  return LossPlan{traits, make_expectile};
}

}  // namespace bocage
