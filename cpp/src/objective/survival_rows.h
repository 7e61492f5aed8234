// The survival losses' work on runs of rows.
#pragma once

#include "base/isa.h"
#include "objective/loss_config.h"

namespace bocage {

/// Writes e^score.
BOCAGE_KERNEL(void, relative_risks, (size_t rows, const double* scores, double* risks));

/// Rows of an accelerated failure time model, in which ln(time) = score + scale * noise.
struct AftRows {
  size_t count;
  const double* lower;  // logarithms of the bounds on the time
  const double* upper;
  const double* scores;
  Noise noise;
  double scale;
};

/// Writes each row's negative log-likelihood.
BOCAGE_KERNEL(void, aft_losses, (AftRows rows, double* losses));

/// Writes its derivatives, unweighted.
BOCAGE_KERNEL(void, aft_derivatives, (AftRows rows, double* gradients, double* hessians));

}  // namespace bocage
