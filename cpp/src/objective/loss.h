// What the built-in objectives share, and a maker for each kind of them.
#pragma once

#include "objective/derivatives.h"
#include "objective/objective.h"
#include "stats/exact_sum.h"

namespace bocage {

struct LossInputs {
  const LossConfig& config;
  const Targets& targets;
  Collective& ranks;

  /// The subject of an error message.
  std::string title() const { return "The " + config.name + " loss"; }
};

class Loss : public Objective {
 public:
  size_t outputs() const final { return outputs_; }

  std::vector<double> initial_scores() const final;

 protected:
  Loss(const LossInputs& inputs, size_t outputs);

  /// The raw scores to start from when the configuration asks for an average.
  virtual std::vector<double> best_constants() const { return std::vector<double>(outputs_); }

  LossRows rows_of(size_t output, Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const;

  /// The weighted mean of value(row) over all ranks.
  template <class Value>
  double mean_of(const Value& value) const {
    const auto term = [&](size_t row) { return targets_.weight(row) * value(row); };
    return sum_rows(ranks_, targets_.rows, term) / total_weight_;
  }

  /// The mean of target minus offset.
  double mean_residual(size_t output) const;

  /// From the best constants without offsets to the best with them, by Newton's method.
  std::vector<double> allow_for_offsets(std::vector<double> constants) const;

  const LossConfig config_;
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

// Each returns null for a name that is not of its kind.
std::unique_ptr<Objective> make_squared_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_pinball_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_huber_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_log_link_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_classification_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_ranking_loss(const LossInputs& inputs);
std::unique_ptr<Objective> make_custom_loss(const LossInputs& inputs);

}  // namespace bocage
