#include "metric/metric.h"

#include "base/errors.h"
#include "metric/makers.h"
#include "stats/order_statistics.h"

namespace bocage {

std::vector<i64> all_whole_weights(const MetricInputs& inputs) {
  const Targets& targets = inputs.targets;
  const WholeWeights whole(targets.rows, targets.weights, inputs.ranks);
  std::vector<i64> own(targets.rows);
  for (size_t row = 0; row < targets.rows; ++row) own[row] = whole[row];
  return global_join<i64>(inputs.ranks, own);
}

void require_column_per_output(const MetricInputs& inputs) {
  if (inputs.has_classes()) {
    reject(inputs.title(), " does not suit a multiclass model. Use log_loss, error or auc.");
  }
  if (inputs.targets.columns == inputs.outputs) return;
  reject(inputs.title(), " needs a column of targets for each of the model's ", inputs.outputs,
         " outputs, but ", inputs.targets.name, " has ", inputs.targets.columns, ".");
}

std::unique_ptr<Metric> make_metric(const MetricConfig& config, Link link, double link_scale,
                                    const Targets& targets, size_t outputs, Collective& ranks) {
  if (outputs == 0) reject("A metric needs a model with at least one output.");
  if (global_sum(ranks, i64(targets.rows)) == 0) {
    reject("There are no rows in ", targets.name, " to compute a metric on.");
  }
  require_offsets(targets, outputs, ranks);
  if (config.scores == ScoreMeaning::log_odds) link = Link::logistic;
  const MetricInputs inputs{config, link, link_scale, targets, outputs, ranks};
  for (const auto make :
       {make_survival_metric, make_pointwise_metric, make_curve_metric, make_ranking_metric}) {
    if (auto metric = make(inputs)) return metric;
  }
  reject("There is no metric named '", config.name, "'.");
}

}  // namespace bocage
