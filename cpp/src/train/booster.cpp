#include "train/booster.h"

#include "base/errors.h"
#include "train/dropout.h"

namespace bocage {

Booster::Booster(Dataset& data, const Targets& targets, BoostConfig config, const Ensemble* start,
                 Collective& ranks)
    : config_(std::move(config)),
      row_ranks_(config_.parallelism == Parallelism::data ? ranks : solo()),
      objective_(make_objective(config_.loss, targets, row_ranks_)),
      model_(starting_model(start, data.categories().size())),
      rounds_(model_.rounds()),
      assembly_(assemble(data, targets, config_, *objective_, ranks, row_ranks_)) {
  if (!assembly_.vector_leaves) gradient_pass_.emplace(*objective_, targets, row_ranks_);
  add_set(data.table(), assembly_.bins ? &assembly_.bins->matrix : nullptr, targets);
  if (config_.records_loss && LossCurve::can_follow(config_)) {
    loss_curve_.emplace(config_, targets, row_ranks_);
    record_loss(rounds_);
  }
}

Ensemble Booster::starting_model(const Ensemble* start, size_t features) const {
  const size_t outputs = objective_->outputs();
  Ensemble model;
  model.features = features;
  model.trees_per_round = (config_.vector_leaves ? 1 : outputs) * config_.trees_per_output;
  model.link = objective_->link();
  model.link_scale = objective_->link_scale();
  model.cover_by_count = config_.loss.convention == Convention::lightgbm ||
                         (config_.loss.convention == Convention::sklearn && !config_.first_order);
  model.average = config_.average;
  model.absent_is_missing = config_.absent_is_missing;
  if (start == nullptr) {
    model.base_scores =
        config_.base_scores.empty() ? objective_->initial_scores() : config_.base_scores;
    if (model.outputs() == 1) model.base_scores.resize(outputs, double{model.base_scores[0]});
    if (model.outputs() == outputs) return model;
    reject("The loss has ", outputs, " outputs, but ", model.outputs(), " base scores were given.");
  }

  const auto must_match = [](bool matches, const char* what) {
    if (!matches) reject("The model to continue does not match this fit in ", what, ".");
  };
  must_match(start->features == features, "its number of features");
  must_match(start->outputs() == outputs, "its number of outputs");
  must_match(start->link == model.link && start->link_scale == model.link_scale, "its loss");
  const bool is_linear = config_.step == StepKind::linear;
  must_match(start->average == model.average &&
                 (is_linear ? start->trees.empty() : start->coefficients.empty()),
             "its kind of booster");
  must_match(start->trees.empty() || start->trees_per_round == model.trees_per_round,
             "its number of trees a round, which multi_strategy and num_parallel_tree decide");
  Ensemble continued = *start;
  continued.trees_per_round = model.trees_per_round;
  continued.absent_is_missing |= model.absent_is_missing;
  return continued;
}

void Booster::add_set(const Table* table, const BinnedMatrix* binned, const Targets& targets) {
  if (table && table->is_sparse() && table->sparse.absent_is_missing != model_.absent_is_missing) {
    reject("The model and a sparse table disagree on whether absent entries are missing.");
  }
  scores_.emplace_back(table, binned, targets, model_);
  sets_.push_back({&targets, {}});
}

size_t Booster::add_validation(const Table& table, const Targets& targets) {
  if (table.features != model_.features || table.rows != targets.rows) {
    reject("A validation set has ", table.rows, " rows and ", table.features,
           " features, but needs ", targets.rows, " and ", model_.features, ".");
  }
  const BinnedMatrix* binned = nullptr;
  if (assembly_.bins) {
    binned = &validation_bins_.emplace_back(bin_other_rows(table, assembly_.bins->features));
  }
  add_set(&table, binned, targets);
  return sets_.size() - 1;
}

Scores& Booster::scores(size_t set) {
  if (set >= sets_.size()) reject("There is no data set number ", set, ".");
  if (is_mid_round_)
    reject("This booster was interrupted. Continue from its model with a new one.");
  return scores_[set];
}

void Booster::add_metric(size_t set, const MetricConfig& config) {
  scores(set);
  sets_[set].metrics.push_back(make_metric(config, model_.link, model_.link_scale,
                                           *sets_[set].targets, model_.outputs(), row_ranks_));
}

std::vector<double> Booster::evaluate(size_t set) {
  const RawScores raw = scores(set).planes();
  std::vector<double> values;
  for (const auto& metric : sets_[set].metrics) values.push_back(metric->evaluate(raw));
  return values;
}

void Booster::run_round() {
  scores(0);  // which checks that the last round ended
  is_mid_round_ = true;
  config_.average ? add_to_average() : add_to_sum();
  ++rounds_;
  if (loss_curve_) record_loss(rounds_ - 1);
  is_mid_round_ = false;
}

/// The curve reads the next round's gradients, which are then kept for that round.
void Booster::record_loss(size_t round) {
  recorded_gradients_ = &gradient_pass_->run(scores_[0].planes(), rounds_);
  loss_curve_->record(round, scores_[0].planes(), *recorded_gradients_);
}

Gradients& Booster::next_gradients() {
  if (recorded_gradients_ != nullptr) return *recorded_gradients_;
  const RawScores raw = scores_[0].planes();
  return gradient_pass_ ? gradient_pass_->run(raw, rounds_)
                        : assembly_.vector_leaves->begin_round(raw, model_, rounds_);
}

void Booster::fit_round(double tree_weight) {
  Gradients& gradients = next_gradients();
  const double learning_rate = config_.average ? 1 : config_.learning_rate;
  assembly_.step->advance({rounds_, learning_rate, tree_weight, gradients, scores_}, model_);
}

void Booster::add_to_sum() {
  const Dropout dropout = draw_dropout(config_.dropout, model_, config_.learning_rate,
                                       config_.seeds.dropout.value_or(config_.seed));
  const std::span<Scores> affected(scores_.data(), dropout.trees.empty() ? 0 : scores_.size());
  for (Scores& set : affected) set.set_aside(model_, dropout.trees);
  fit_round(dropout.new_weight);
  for (const size_t tree : dropout.trees) model_.trees[tree].weight *= dropout.kept_share;
  for (Scores& set : affected) set.restore(dropout.kept_share);
}

/// Like DART with every round dropped. But the model averages its trees, so they keep weight 1.
void Booster::add_to_average() {
  const double share = 1 / double(rounds_ + 1);
  for (size_t i = 0; i < sets_.size(); ++i) scores_[i].set_all_aside(model_, *sets_[i].targets);
  fit_round(share);
  for (Tree& tree : std::span(model_.trees).last(model_.trees_per_round)) tree.weight = 1;
  for (Scores& set : scores_) set.restore(1 - share);
}

}  // namespace bocage
