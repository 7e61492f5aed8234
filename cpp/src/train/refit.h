// The same trees with leaves that have been fitted again, to other rows.
#pragma once

#include "model/ensemble.h"
#include "objective/targets.h"
#include "train/boost_config.h"
#include "train/dataset.h"

namespace bocage {

struct RefitConfig {
  double decay = 0.9;         // the share of a leaf's old value that it keeps
  std::vector<double> rates;  // by tree: what multiplies its new step
  /// As in LightGBM, the base scores count as part of the first round: it is fitted from scores of
  /// 0, and they decay with it.
  bool refits_base = false;
  /// As in XGBoost, each node gets the new rows' count, hessian and gain, and a leaf whose hessian
  /// is under the least allowed takes no step.
  bool renews_statistics = false;
};

/// Each round is fitted to the gradients that the refitted rounds before it leave. Of `boosting`
/// only the loss and the penalties count.
Ensemble refit(const Ensemble& model, const Dataset& data, const Targets& targets,
               const BoostConfig& boosting, const RefitConfig& config);

}  // namespace bocage
