// A number that says how well raw scores fit one data set.
#pragma once

#include <memory>

#include "model/ensemble.h"
#include "objective/loss_config.h"
#include "objective/targets.h"

namespace bocage {

struct MetricConfig : LossShape {
  std::string name = "squared_error";  // one that a maker in makers.h knows
  ScoreMeaning scores = ScoreMeaning::plain;
  double threshold = 0.5;  // of the binary error rate: a greater prediction is positive
  size_t top = 0;  // the k of NDCG@k, MAP@k and the top-k error; 0 for all rows, or for one class
  double empty_query_score = 1;         // of a query without a relevant row
  std::vector<double> confusion_costs;  // of auc_mu: [true class][predicted class]; empty for all 1
};

/// A metric keeps the Targets and Collective it was made with.
class Metric {
 public:
  virtual ~Metric() = default;

  /// Weighted, and over the rows of all ranks, each of which must call it. Scores hold offsets.
  virtual double evaluate(RawScores scores) const = 0;
};

/// Rejects an unknown metric, and one that does not suit the targets or the model's outputs.
std::unique_ptr<Metric> make_metric(const MetricConfig& config, Link link, double link_scale,
                                    const Targets& targets, size_t outputs, Collective& ranks);

}  // namespace bocage
