// Factors that hold a feature back in the contest for a node's split, as in LightGBM.
#pragma once

#include "base/math.h"
#include "split/tree_config.h"

namespace bocage {

/// What the gain of a split on `feature`, at `depth`, is multiplied by.
inline double gain_factor(const TreeConfig& config, size_t feature, u32 depth) {
  constexpr double kLastResort = 1e-15;  // loses to any other split, but still beats none
  const double own = config.gain_factors.empty() ? 1 : config.gain_factors[feature];
  const double penalty = config.monotone_penalty;
  if (penalty == 0 || config.direction(feature) == 0) return own;
  if (penalty >= depth + 1) return own * kLastResort;
  const double lost =
      std::min(penalty, 1.0) * math::exp(math::kLn2 * (std::max(penalty - 1, 0.0) - depth));
  return own * (1 - lost + kLastResort);
}

}  // namespace bocage
