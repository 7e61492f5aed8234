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

/// The distribution of ln(time) about its prediction, in an accelerated failure time model.
enum class Noise { normal, logistic, extreme };

/// What a metric must know of raw scores, where the link does not tell.
enum class ScoreMeaning { plain, log_odds, log_hazard };

/// What a loss shares with the metrics that measure it.
struct LossShape {
  std::vector<double> quantiles = {0.5};  // or expectiles
  double huber_delta = 1;  // under Convention::sklearn, the quantile of |residual| that sets it
  double fair_width = 1;
  double tweedie_power = 1.5;
  Noise aft_noise = Noise::normal;
  double aft_scale = 1;
  RelevanceGain rank_gain;
};

struct LossConfig : LossShape {
  std::string name = "squared_error";  // one that a planner in loss.h knows
  Convention convention = Convention::lightgbm;
  size_t classes = 0;            // 0 for regression
  double poisson_damping = 0.7;  // the Poisson hessian is multiplied by e to this power
  double positive_weight = 1;    // of log_loss: multiplies the loss of the positive class
  double steepness = 1;          // multiplies the score in a logistic loss
  bool fits_roots = false;       // of the targets, so that predictions are squares
  bool shortens_softmax_steps = true;
  bool start_from_average = true;  // otherwise from a raw score of 0
  size_t rank_truncation = 30;     // only pairs with a row among the top this many count; 0 for all
  bool rank_normalize = true;      // damps queries with many or strong pairs
  bool rank_by_distance = true;    // divides a pair's weight by its difference of scores
  u64 seed = 0;
  CustomDerivatives custom;  // if set, the named loss gives only its link and its outputs
};

// Settings that losses and metrics share. Each rejects a value out of range.
void check_quantiles(const std::vector<double>& quantiles);
void check_huber_delta(double delta);
void check_positive(const char* subject, double value);
void check_tweedie_power(double power);

}  // namespace bocage
