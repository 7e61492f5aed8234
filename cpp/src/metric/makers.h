// A maker for each kind of metrics. Each returns null for a name that is not of its kind.
#pragma once

#include "metric/metric.h"

namespace bocage {

struct MetricInputs {
  MetricConfig config;
  Link link;
  double link_scale;
  Targets targets;
  size_t outputs;
  Collective& ranks;

  /// The subject of an error message.
  std::string title() const { return "The " + config.name + " metric"; }

  /// Whether the outputs are the classes that one column of targets names.
  bool has_classes() const {
    return link == Link::softmax || (link == Link::logistic && outputs > 1 && targets.columns == 1);
  }
};

std::unique_ptr<Metric> make_pointwise_metric(const MetricInputs& inputs);
std::unique_ptr<Metric> make_curve_metric(const MetricInputs& inputs);
std::unique_ptr<Metric> make_ranking_metric(const MetricInputs& inputs);
std::unique_ptr<Metric> make_survival_metric(const MetricInputs& inputs);

/// The weights of all ranks' rows, in rank order, as WholeWeights has them.
std::vector<i64> all_whole_weights(const MetricInputs& inputs);

/// Requires a column of targets for each output.
void require_column_per_output(const MetricInputs& inputs);

}  // namespace bocage
