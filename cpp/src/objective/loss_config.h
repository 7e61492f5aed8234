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
    std::function<void(Planes<const double> scores, size_t outputs, size_t rows,
                       Planes<double> gradients, Planes<double> hessians)>;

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
  double poisson_damping = 0.7;    // the Poisson hessian is multiplied by e to this power
  double positive_weight = 1;      // of log_loss: multiplies the loss of the positive class
  bool start_from_average = true;  // otherwise from a raw score of 0
  size_t rank_truncation = 30;     // only pairs with a row among the top this many count; 0 for all
  bool rank_normalize = true;      // damps queries with many or strong pairs
  bool rank_by_distance = true;    // divides a pair's weight by its difference of scores
  RelevanceGain rank_gain;
  CustomDerivatives custom;
};

// Settings that losses and metrics share. Each rejects a value out of range.
void check_quantiles(const std::vector<double>& quantiles);
void check_huber_delta(double delta);
void check_tweedie_power(double power);

}  // namespace bocage
