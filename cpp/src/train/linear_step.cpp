#include "train/linear_step.h"

#include <cmath>

#include "base/errors.h"
#include "predict/linear.h"
#include "stats/exact_sum.h"
#include "train/linear_columns.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 8192;

/// Sums over a column's values x, of the rows' gradients g and hessians h.
struct Moments {
  double slope;      // g x
  double curvature;  // h x^2
  double overlap;    // h x
};

class LinearStep final : public Step {
 public:
  LinearStep(const Table& table, const Targets& targets, const Penalty& penalty,
             const Objective& objective, Collective& ranks)
      : objective_(objective),
        ranks_(ranks),
        columns_(read_linear_columns(table, ranks)),
        intercept_{std::vector<double>(table.rows, 1), {}},
        gradients_(table.rows),
        hessians_(table.rows),
        moved_(table.rows) {
    // The penalties are set against the mean loss, and the sums below are of the total.
    const double weight = total_weight(targets, ranks);
    penalty_.l1 = penalty.l1 * weight;
    penalty_.l2 = penalty.l2 * weight;
  }

  void advance(const Round& round, Ensemble& model) override {
    Ensemble change;
    change.features = model.features;
    change.base_scores.resize(model.outputs());
    change.coefficients.resize(model.outputs() * model.features);
    std::vector<double> coefficients = model.coefficients;
    coefficients.resize(change.coefficients.size());
    for (size_t output = 0; output < model.outputs(); ++output) {
      sweep(round, output, coefficients.data() + output * model.features, change);
    }
    for (Scores& scores : round.scores.subspan(1)) add_change(change, scores);

    for (size_t i = 0; i < coefficients.size(); ++i) coefficients[i] += change.coefficients[i];
    model.coefficients = std::move(coefficients);
    for (size_t k = 0; k < model.outputs(); ++k) model.base_scores[k] += change.base_scores[k];
  }

 private:
  /// Steps the intercept and then each coefficient, and moves the training scores with them.
  void sweep(const Round& round, size_t output, const double* coefficients, Ensemble& change) {
    const RowValues gradients = round.gradients.gradients[output].view();
    const RowValues hessians = round.gradients.hessians[output].view();
    parallel_blocks(moved_.size(), kBlockRows, [&](Range rows, size_t) {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        gradients_[row] = gradients.values[row] * gradients.unit;
        hessians_[row] = hessians.values[row] * hessians.unit;
        moved_[row] = 0;
      }
    });
    const Moments all_rows = moments(intercept_);
    double& intercept = change.base_scores[output];
    intercept = round.learning_rate * newton_step(all_rows, 0, {}, 1);
    move(intercept_, intercept);
    for (size_t feature = 0; feature < columns_.size(); ++feature) {
      const LinearColumn& column = columns_[feature];
      if (column.typical == 0) continue;
      Moments own = moments(column);
      const double centre = centre_if_collinear(column, own, all_rows.curvature);
      const double step =
          round.learning_rate * newton_step(own, coefficients[feature], penalty_, column.typical);
      move(column, step);
      move(intercept_, -step * centre);
      change.coefficients[output * columns_.size() + feature] = step;
      intercept -= step * (column.centre + centre);
    }
    double* scores = round.scores[0].planes()[output];
    parallel_blocks(moved_.size(), kBlockRows, [&](Range rows, size_t) {
      for (size_t row = rows.begin; row < rows.end; ++row) scores[row] += moved_[row];
    });
  }

  Moments moments(const LinearColumn& column) {
    const QuadraticRows rows{gradients_.data(), hessians_.data(), moved_.data()};
    const auto sums = sum_rows(
        ranks_, column.values.size(), 3,
        [&](Range run, Planes<double> terms) { coordinate_terms(column, run, rows, terms); });
    return {sums[0], sums[1], sums[2]};
  }

  /// Under a log link a few rows can hold most of the hessian, and any column that is constant on
  /// them is then nearly the intercept.
  /// Changes `own` to the moments of the column less its hessian-weighted mean, which it returns.
  double centre_if_collinear(const LinearColumn& column, Moments& own, double total_hessian) {
    if (objective_.link() != Link::exp) return 0;
    const double mean = own.overlap / total_hessian;
    const double centred = own.curvature - mean * own.overlap;
    const double spread = centred / own.curvature;
    if (!(spread > 1e-9 && spread < column.spread / 4)) return 0;
    own.slope -= mean * moments(intercept_).slope;
    own.curvature = centred;
    return mean;
  }

  /// `typical` is how far a step of 1 moves a row's score, by which the loss judges the step.
  double newton_step(Moments along, double coefficient, const Penalty& penalty,
                     double typical) const {
    const double slope = along.slope + penalty.l2 * coefficient;
    const double curvature = along.curvature + penalty.l2;
    if (!(curvature > 0)) return 0;
    // The L1 penalty pulls towards 0, and a coefficient that would cross 0 stops there.
    const double step = coefficient - slope / curvature >= 0
                            ? std::max(-(slope + penalty.l1) / curvature, -coefficient)
                            : std::min(-(slope - penalty.l1) / curvature, -coefficient);
    return objective_.safeguard(step * typical, 0) / typical;
  }

  void move(const LinearColumn& column, double step) {
    if (step == 0) return;
    parallel_blocks(column.values.size(), kBlockRows,
                    [&](Range run, size_t) { move_along(column, run, step, moved_.data()); });
  }

  static void add_change(const Ensemble& change, Scores& scores) {
    parallel_blocks(scores.rows(), 1024, [&](Range rows, size_t) {
      const Planes<double> own = from_row(scores.planes(), rows.begin);
      for (size_t output = 0; output < change.outputs(); ++output) {
        for (size_t i = 0; i < rows.size(); ++i) own[output][i] += change.base_scores[output];
      }
      add_linear_terms(change, *scores.table(), rows, own);
    });
  }

  const Objective& objective_;
  Collective& ranks_;
  const std::vector<LinearColumn> columns_;
  const LinearColumn intercept_;
  std::vector<double> gradients_, hessians_, moved_;  // see QuadraticRows
  Penalty penalty_;
};

}  // namespace

std::unique_ptr<Step> make_linear_step(const Table& table, std::span<const u32> categories,
                                       const Targets& targets, const BoostConfig& config,
                                       const Objective& objective, Collective& row_ranks) {
  for (size_t feature = 0; feature < categories.size(); ++feature) {
    if (categories[feature] == 0) continue;
    reject("The linear booster cannot use feature ", feature, ", which is categorical. One-hot ",
           "encode it, or use a tree booster.");
  }
  if (objective.refits_leaves()) {
    reject("The linear booster cannot minimise the ", config.loss.name, " loss, which has too ",
           "little curvature for Newton steps. Use a tree booster, or another loss.");
  }
  return std::make_unique<LinearStep>(table, targets, config.tree.penalty, objective, row_ranks);
}

}  // namespace bocage
