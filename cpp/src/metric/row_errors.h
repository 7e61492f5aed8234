// How far one prediction is from its target, by each measure that looks at one row alone.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Those that take a setting name it.
enum class RowError {
  squared,
  squared_log,
  absolute,
  percentage,    // the least |y| to divide by
  pinball,       // the quantile
  expectile,     // its level
  fair,          // the width
  huber,         // delta
  pseudo_huber,  // delta
  poisson,       // negative log-likelihoods, without the terms in y alone...
  gamma,
  tweedie,             // the power
  poisson_likelihood,  // ...and with them
  poisson_deviance,
  gamma_deviance,
  tweedie_deviance,  // the power
  log_loss,
  log_loss_of_score,     // takes raw scores; the link's scale
  exponential_of_score,  // likewise
  surprise,              // -ln of the prediction
  wrong_side,            // the threshold
};

/// Adds each row's error to `sums`.
BOCAGE_KERNEL(void, add_row_errors,
              (RowError error, double setting, size_t rows, const double* y,
               const double* predictions, double* sums));

}  // namespace bocage
