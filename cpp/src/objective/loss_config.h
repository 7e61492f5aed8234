// Which loss to minimise, and its settings.
#pragma once

#include <functional>
#include <string>

#include "base/types.h"

namespace bocage {

/// Peers differ in start values, hessian factors and leaf rules for a loss of the same name.
enum class Convention { lightgbm, xgboost, sklearn };

/// Fills unweighted gradients and hessians for all rows from their raw scores: [output][row].
using CustomDerivatives =
    std::function<void(Planes<const double> scores, Planes<double>, Planes<double>)>;

/// What a row of relevance y is worth to NDCG.
struct RelevanceGain {
  bool exponential = true;    // 2^y - 1, or else y
  std::vector<double> table;  // if not empty, table[y] instead
};

struct LossConfig {
  /// squared_error, absolute_error, huber, pseudo_huber, quantile, mape, poisson, gamma, tweedie,
  /// log_loss, exponential, softmax, rank_ndcg, rank_map, rank_pairwise or custom.
  std::string name = "squared_error";
  Convention convention = Convention::lightgbm;
  size_t classes = 0;  // of softmax or a custom loss, which is logistic for 2 and regression for 0
  std::vector<double> quantiles = {0.5};
  double huber_delta = 1;  // under Convention::sklearn, the quantile of |residual| that sets it
  double tweedie_power = 1.5;
  double positive_weight = 1;      // of log_loss: multiplies the loss of the positive class
  bool start_from_average = true;  // otherwise from a raw score of 0
  size_t rank_truncation = 30;     // only pairs with a row among the top this many count
  bool rank_normalize = true;
  RelevanceGain rank_gain;
  CustomDerivatives custom;
};

}  // namespace bocage
