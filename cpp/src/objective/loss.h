// What the built-in objectives share, and a planner for each kind of them.
#pragma once

#include "objective/derivatives.h"
#include "objective/loss_traits.h"
#include "objective/objective.h"
#include "stats/exact_sum.h"

namespace bocage {

struct LossInputs {
  const LossConfig& config;
  const LossTraits& traits;
  const Targets& targets;
  Collective& ranks;
  std::shared_ptr<const std::vector<double>> roots =
      {};  // what `targets` views, if not the user's y

  /// The subject of an error message.
  std::string title() const { return "The " + config.name + " loss"; }
};

class Loss : public Objective {
 public:
  size_t outputs() const final { return outputs_; }

  Link link() const final { return traits_.link; }

  double link_scale() const final { return traits_.link_scale; }

  std::vector<double> initial_scores() const final;

 protected:
  explicit Loss(const LossInputs& inputs);

  /// The raw scores to start from when the configuration asks for an average.
  virtual std::vector<double> best_constants() const { return std::vector<double>(outputs_); }

  LossRows rows_of(size_t output, Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const;

  /// Calls visit(first row, rows) for each query in `rows`, with the only output.
  template <class Visitor>
  void for_each_query(Range rows, RawScores scores, Planes<double> gradients,
                      Planes<double> hessians, const Visitor& visit) const {
    if (rows.size() == 0) return;
    const auto starts = targets_.query_starts;
    size_t query = std::lower_bound(starts.begin(), starts.end(), i64(rows.begin)) - starts.begin();
    for (; size_t(starts[query]) < rows.end; ++query) {
      const Range own = targets_.query(query);
      const size_t skipped = own.begin - rows.begin;
      visit(own.begin,
            rows_of(0, own, scores, from_row(gradients, skipped), from_row(hessians, skipped)));
    }
  }

  /// The weighted mean of value(row) over all ranks.
  template <class Value>
  double mean_of(const Value& value) const {
    const auto term = [&](size_t row) { return targets_.weight(row) * value(row); };
    return sum_rows(ranks_, targets_.rows, term) / total_weight_;
  }

  /// The mean of target minus offset.
  double mean_residual(size_t output) const;

  /// The best constants by Newton's method, from a guess that knows nothing of the offsets. No step
  /// is longer than `unit`.
  std::vector<double> newton_constants(std::vector<double> guess, double unit = 1) const;

  /// From the best constants without offsets to the best with them.
  std::vector<double> allow_for_offsets(std::vector<double> constants) const;

  const LossConfig config_;
  const LossTraits traits_;
  const std::shared_ptr<const std::vector<double>> roots_;
  const Targets targets_;
  Collective& ranks_;
  const size_t outputs_;
  const double total_weight_;
};

/// A loss in which each output of each row stands alone.
class PointwiseLoss : public Loss {
 public:
  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const final;

 protected:
  using Loss::Loss;

  virtual void differentiate(size_t output, LossRows rows) const = 0;
  virtual double best_constant(size_t output) const = 0;
  std::vector<double> best_constants() const override;
};

/// What a loss is, and the way to make it for a training set.
struct LossPlan {
  LossTraits traits;
  std::unique_ptr<Objective> (*make)(const LossInputs&);
};

template <class SomeLoss>
std::unique_ptr<Objective> make(const LossInputs& inputs) {
  return std::make_unique<SomeLoss>(inputs);
}

/// The traits of a loss without a link, which `fits_roots` gives one.
LossTraits may_fit_roots(const LossConfig& config, LossTraits traits);

// Each returns nothing for a name that is not of its kind.
std::optional<LossPlan> plan_squared_loss(const LossConfig& config);
std::optional<LossPlan> plan_pinball_loss(const LossConfig& config);
std::optional<LossPlan> plan_expectile_loss(const LossConfig& config);
std::optional<LossPlan> plan_huber_loss(const LossConfig& config);
std::optional<LossPlan> plan_log_link_loss(const LossConfig& config);
std::optional<LossPlan> plan_classification_loss(const LossConfig& config);
std::optional<LossPlan> plan_ranking_loss(const LossConfig& config);
std::optional<LossPlan> plan_listwise_loss(const LossConfig& config);
std::optional<LossPlan> plan_survival_loss(const LossConfig& config);
std::optional<LossPlan> plan_custom_loss(const LossConfig& config);

/// The user's derivatives, under any traits.
std::unique_ptr<Objective> make_custom_loss(const LossInputs& inputs);

}  // namespace bocage
