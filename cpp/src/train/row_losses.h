// Each row's loss, worked out from the gradient that the round needs anyway.
//
// A log loss is split into two parts that need no exponential. With `best` the likeliest class,
//
//   -ln p(own) = (score(best) - score(own)) - ln p(best)
//
// and rows without weights then share one logarithm, of the product of their p(best).
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

inline constexpr size_t kLossBlock = 1024;

enum class LossFormula { squared, piecewise_linear, huber, poisson, gamma, exponential, logistic };

/// One output of at most kLossBlock rows.
struct GradientRows {
  size_t count;
  const float* gradients;  // weighted, and in units of `unit`
  double unit;
  const double* weights;  // or null
  const double* y;
  const double* scores;
};

/// A row's loss is plain - ln(chance), or just `plain` without `has_chances`.
struct RowLosses {
  alignas(64) double plain[kLossBlock];
  alignas(64) double chance[kLossBlock];
  size_t count = 0;
  bool has_chances = false;
};

struct LossTotal {
  double loss = 0;
  double weight = 0;
};

BOCAGE_KERNEL(void, find_row_losses,
              (LossFormula formula, const GradientRows& rows, RowLosses& losses));

BOCAGE_KERNEL(void, find_softmax_losses,
              (std::span<const GradientRows> classes, RowLosses& losses));

/// The weighted sum over the `sampled` rows. Either pointer may be null. May rewrite `losses`.
BOCAGE_KERNEL(LossTotal, total_loss,
              (RowLosses & losses, const double* weights, const u8* sampled));

}  // namespace bocage
