// The one boosting loop.
#pragma once

#include <deque>
#include <optional>

#include "metric/metric.h"
#include "train/assembly.h"
#include "train/gradient_pass.h"
#include "train/loss_curve.h"

namespace bocage {

/// Holds on to the data set, tables, targets and ranks that it is given.
class Booster {
 public:
  /// `start`, if not null, is a model to continue.
  Booster(Dataset& data, const Targets& targets, BoostConfig config, const Ensemble* start,
          Collective& ranks);

  /// Returns the set's number. The training set is 0.
  size_t add_validation(const Table& table, const Targets& targets);

  void add_metric(size_t set, const MetricConfig& config);

  /// If this throws, the model holds the whole rounds so far, and the booster cannot go on.
  void run_round();

  /// The team for later calls: at most the one that made this booster.
  size_t useful_threads() const { return assembly_.threads; }

  std::vector<double> evaluate(size_t set);

  Scores& scores(size_t set);

  const Ensemble& model() const { return model_; }

  size_t rounds() const { return rounds_; }

  /// Null unless it is recorded.
  const LossCurve* loss_curve() const { return loss_curve_ ? &*loss_curve_ : nullptr; }

  double learning_rate() const { return config_.learning_rate; }

  void set_learning_rate(double rate) { config_.learning_rate = rate; }

 private:
  struct Set {
    const Targets* targets;
    std::vector<std::unique_ptr<Metric>> metrics;
  };

  Ensemble starting_model(const Ensemble* start, size_t features) const;
  void add_set(const Table* table, const BinnedMatrix* binned, const Targets& targets);
  void record_loss(size_t round);
  Gradients& next_gradients();
  void fit_round(double tree_weight);
  void add_to_sum();
  void add_to_average();

  BoostConfig config_;
  Collective& row_ranks_;
  std::unique_ptr<Objective> objective_;
  Ensemble model_;
  size_t rounds_;
  Assembly assembly_;
  std::optional<GradientPass> gradient_pass_;  // vector leaves have their own
  std::optional<LossCurve> loss_curve_;
  Gradients* recorded_gradients_ = nullptr;  // at the present scores
  std::deque<BinnedMatrix> validation_bins_;
  std::vector<Set> sets_;
  std::vector<Scores> scores_;  // by set
  bool is_mid_round_ = false;
};

}  // namespace bocage
