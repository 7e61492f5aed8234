// Metrics that are a weighted mean over the rows, and over the outputs if there are several.
#include <cmath>

#include "base/errors.h"
#include "base/math.h"
#include "metric/makers.h"
#include "metric/row_errors.h"
#include "objective/link.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr size_t kPredictionsInCache = 4096;
constexpr size_t kManyOutputs = 5;

class MeanOverRows : public Metric {
 public:
  double evaluate(RawScores scores) const override {
    const Targets& targets = inputs_.targets;
    const size_t run = std::clamp<size_t>(kPredictionsInCache / inputs_.outputs, 32, kSumBlock);
    const auto fill = [&](Range block, Planes<double> terms) {
      const std::unique_ptr<double[]> memory(new double[run * inputs_.outputs]);
      const Planes<double> predictions{memory.get(), run};
      double* errors = terms[0];
      std::fill_n(errors, block.size(), 0.0);
      for (size_t begin = block.begin; begin < block.end; begin += run) {
        const Range rows{begin, std::min(block.end, begin + run)};
        const RawScores own = from_row(scores, begin);
        if (link_ != Link::identity) {
          apply_link(link_, inputs_.link_scale, inputs_.outputs, rows.size(), own, predictions);
        }
        add_errors(rows, link_ == Link::identity ? own : predictions, errors + begin - block.begin);
      }
      if (targets.weights.empty()) return;
      for (size_t i = 0; i < block.size(); ++i) errors[i] *= targets.weights[block.begin + i];
    };
    if (inputs_.outputs < kManyOutputs) {
      return sum_rows(inputs_.ranks, targets.rows, 1, fill)[0] / total_weight_;
    }
    // Such rows are so much work that threads should share them in smaller parts than a sum does.
    std::vector<double> errors(targets.rows);
    parallel_blocks(targets.rows, kSumBlock,
                    [&](Range block, size_t) { fill(block, {errors.data() + block.begin}); });
    const auto error_of = [&](size_t row) { return errors[row]; };
    return sum_rows(inputs_.ranks, targets.rows, error_of) / total_weight_;
  }

 protected:
  MeanOverRows(const MetricInputs& inputs, Link link)
      : inputs_(inputs), link_(link), total_weight_(total_weight(inputs.targets, inputs.ranks)) {}

  /// `predictions` and `errors` start at the first of `rows`, which are at most kSumBlock.
  virtual void add_errors(Range rows, Planes<const double> predictions, double* errors) const = 0;

  const MetricInputs inputs_;
  const Link link_;
  const double total_weight_;
};

/// What becomes of the mean error.
enum class Summary { mean, root, explained_share, less_entropy };

struct Recipe {
  std::string_view name;
  RowError error;
  Domain domain = Domain::any;
  Summary summary = Summary::mean;
};

constexpr Recipe kRecipes[] = {
    {"squared_error", RowError::squared},
    {"rmse", RowError::squared, Domain::any, Summary::root},
    {"r2", RowError::squared, Domain::any, Summary::explained_share},
    {"rmsle", RowError::squared_log, Domain::above_minus_one, Summary::root},
    {"absolute_error", RowError::absolute},
    {"mape", RowError::percentage},
    {"clipped_mape", RowError::percentage},
    {"quantile", RowError::pinball},
    {"expectile", RowError::expectile},
    {"fair", RowError::fair},
    {"huber", RowError::huber},
    {"pseudo_huber", RowError::pseudo_huber},
    {"poisson", RowError::poisson, Domain::not_negative},
    {"gamma", RowError::gamma, Domain::positive},
    {"tweedie", RowError::tweedie, Domain::not_negative},
    {"poisson_likelihood", RowError::poisson_likelihood, Domain::not_negative},
    {"poisson_deviance", RowError::poisson_deviance, Domain::not_negative},
    {"gamma_deviance", RowError::gamma_deviance, Domain::positive},
    {"tweedie_deviance", RowError::tweedie_deviance, Domain::not_negative},
    {"log_loss", RowError::log_loss, Domain::probability},
    {"kullback_leibler", RowError::log_loss, Domain::probability, Summary::less_entropy},
    {"exponential", RowError::exponential_of_score, Domain::probability},
    {"error", RowError::wrong_side, Domain::probability},
};

bool takes_scores(RowError error) {
  return error == RowError::log_loss_of_score || error == RowError::exponential_of_score;
}

/// Compares each output with its own column of targets, or each quantile with the one column.
class ColumnMetric final : public MeanOverRows {
 public:
  ColumnMetric(const MetricInputs& inputs, const Recipe& recipe, std::vector<double> settings)
      : MeanOverRows(inputs, takes_scores(recipe.error) ? Link::identity : inputs.link),
        recipe_(recipe),
        settings_(std::move(settings)),
        variance_(recipe.summary == Summary::explained_share ? target_variance() : 0),
        entropy_(recipe.summary == Summary::less_entropy ? target_entropy() : 0) {}

  double evaluate(RawScores scores) const override {
    const double mean = MeanOverRows::evaluate(scores) / double(inputs_.outputs);
    if (recipe_.summary == Summary::root) return std::sqrt(mean);
    if (recipe_.summary != Summary::explained_share) return mean - entropy_;
    return variance_ > 0 ? 1 - mean / variance_ : double(mean == 0);
  }

 private:
  void add_errors(Range rows, Planes<const double> predictions, double* errors) const override {
    const Targets& targets = inputs_.targets;
    for (size_t output = 0; output < inputs_.outputs; ++output) {
      add_row_errors(recipe_.error, settings_[settings_.size() > 1 ? output : 0], rows.size(),
                     targets.column_for(output) + rows.begin, predictions[output], errors);
    }
  }

  double target_variance() const {
    const Targets& targets = inputs_.targets;
    require_one_column(targets, inputs_.title());
    const auto mean_of = [&](const auto& value) {
      const auto term = [&](size_t row) { return targets.weight(row) * value(targets.y[0][row]); };
      return sum_rows(inputs_.ranks, targets.rows, term) / total_weight_;
    };
    const double mean = mean_of([](double y) { return y; });
    return mean_of([&](double y) { return (y - mean) * (y - mean); });
  }

  /// The log loss of predicting each target exactly.
  double target_entropy() const {
    const Targets& targets = inputs_.targets;
    const auto term = [&](size_t row) {
      double sum = 0;
      for (size_t column = 0; column < targets.columns; ++column) {
        add_row_errors(RowError::log_loss, 0, 1, targets.y[column] + row, targets.y[column] + row,
                       &sum);
      }
      return targets.weight(row) * sum;
    };
    return sum_rows(inputs_.ranks, targets.rows, term) / total_weight_ / double(targets.columns);
  }

  Recipe recipe_;
  std::vector<double> settings_;  // one, or one for each output
  double variance_;
  double entropy_;
};

/// The log loss of 1 - e^(-exposure * rate). A row's weight is its exposure, and not a weight.
class IntensityLogLoss final : public Metric {
 public:
  explicit IntensityLogLoss(const MetricInputs& inputs)
      : inputs_(inputs), rows_(double(global_sum(inputs.ranks, i64(inputs.targets.rows)))) {}

  double evaluate(RawScores scores) const override {
    const Targets& targets = inputs_.targets;
    return sum_rows(inputs_.ranks, targets.rows,
                    [&](size_t row) {
                      const double y = targets.y[0][row];
                      const double hazard = targets.exposure(row) * math::softplus(scores[0][row]);
                      return (1 - y) * hazard -
                             y * math::log(math::max(math::exp_complement(hazard), 1e-300));
                    }) /
           rows_;
  }

 private:
  const MetricInputs inputs_;
  const double rows_;
};

class MulticlassLogLoss final : public MeanOverRows {
 public:
  explicit MulticlassLogLoss(const MetricInputs& inputs) : MeanOverRows(inputs, inputs.link) {}

 private:
  void add_errors(Range rows, Planes<const double> shares, double* errors) const override {
    const double* labels = inputs_.targets.y[0] + rows.begin;
    double own_shares[kSumBlock];
    for (size_t i = 0; i < rows.size(); ++i) own_shares[i] = shares[u32(labels[i])][i];
    add_row_errors(RowError::surprise, 0, rows.size(), labels, own_shares, errors);
  }
};

/// Whether a row's class is outside the top few. As in prediction, a tie goes to the first class.
class MulticlassError final : public MeanOverRows {
 public:
  explicit MulticlassError(const MetricInputs& inputs) : MeanOverRows(inputs, Link::identity) {}

 private:
  void add_errors(Range rows, Planes<const double> scores, double* errors) const override {
    const double* labels = inputs_.targets.y[0] + rows.begin;
    const size_t top = std::max<size_t>(inputs_.config.top, 1);
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t label = u32(labels[i]);
      const double own = scores[label][i];
      size_t ahead = 0;
      for (size_t other = 0; other < inputs_.outputs; ++other) {
        ahead += (scores[other][i] > own) + ((scores[other][i] == own) & (other < label));
      }
      errors[i] += ahead >= top;
    }
  }
};

/// The recipe that computes `recipe` best for this model.
Recipe specialize(Recipe recipe, const MetricInputs& inputs) {
  const bool deviance = recipe.error == RowError::tweedie_deviance;
  if (deviance || recipe.error == RowError::tweedie) {
    const double power = inputs.config.tweedie_power;
    check_tweedie_power(power);
    if (power == 1) recipe.error = deviance ? RowError::poisson_deviance : RowError::poisson;
    if (power == 2) recipe.error = deviance ? RowError::gamma_deviance : RowError::gamma;
    if (power == 2) recipe.domain = Domain::positive;
  }
  if (recipe.error == RowError::log_loss && inputs.link == Link::logistic) {
    recipe.error = RowError::log_loss_of_score;
  }
  if (takes_scores(recipe.error) && inputs.link != Link::logistic) {
    reject(inputs.title(), " needs a binary classifier.");
  }
  return recipe;
}

std::vector<double> settings_of(const Recipe& recipe, const MetricInputs& inputs) {
  const MetricConfig& config = inputs.config;
  if (takes_scores(recipe.error)) return {inputs.link_scale};
  switch (recipe.error) {
    case RowError::percentage:
      return {recipe.name == "clipped_mape" ? 1 : std::numeric_limits<double>::epsilon()};
    case RowError::fair:
      check_positive("The width of the fair loss", config.fair_width);
      return {config.fair_width};
    case RowError::pinball:
    case RowError::expectile:
      check_quantiles(config.quantiles);
      if (config.quantiles.size() > 1 && config.quantiles.size() != inputs.outputs) {
        reject(inputs.title(), " has ", config.quantiles.size(), " quantiles for a model of ",
               inputs.outputs, " outputs.");
      }
      return config.quantiles;
    case RowError::huber:
    case RowError::pseudo_huber:
      check_huber_delta(config.huber_delta);
      return {config.huber_delta};
    case RowError::wrong_side:
      return {config.threshold};
    default:
      return {config.tweedie_power};
  }
}

}  // namespace

std::unique_ptr<Metric> make_pointwise_metric(const MetricInputs& inputs) {
  const std::string& name = inputs.config.name;
  if (inputs.has_classes() && (name == "log_loss" || name == "error")) {
    require_classes(inputs.targets, inputs.outputs, inputs.title(), inputs.ranks);
    if (name == "error") return std::make_unique<MulticlassError>(inputs);
    return std::make_unique<MulticlassLogLoss>(inputs);
  }
  if (name == "intensity") {
    require_one_column(inputs.targets, inputs.title());
    require_column_per_output(inputs);
    require_domain(inputs.targets, Domain::probability, inputs.title(), inputs.ranks);
    return std::make_unique<IntensityLogLoss>(inputs);
  }
  const bool has_levels = inputs.link == Link::sorted || inputs.link == Link::gaps;
  for (const Recipe& general : kRecipes) {
    if (general.name != name) continue;
    if (!has_levels || inputs.targets.columns != 1) {
      require_column_per_output(inputs);
    }
    const Recipe recipe = specialize(general, inputs);
    require_domain(inputs.targets, recipe.domain, inputs.title(), inputs.ranks);
    return std::make_unique<ColumnMetric>(inputs, recipe, settings_of(recipe, inputs));
  }
  return nullptr;
}

}  // namespace bocage
