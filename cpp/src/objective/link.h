// From raw scores to predictions.
#pragma once

#include <cmath>

#include "base/isa.h"
#include "model/ensemble.h"

namespace bocage {

/// What Link::gaps adds to each gap, as XGBoost does.
inline constexpr double kLeastGap = 1e-6;

inline double signed_root(double value) {
  return std::copysign(std::sqrt(std::fabs(value)), value);
}

/// One row's raw scores, from its predictions. Where the link has no inverse they are returned as
/// they are. Rejects a prediction out of range, with a message that lacks its subject.
std::vector<double> invert_link(Link link, double link_scale, std::vector<double> predictions);

/// Both are [output][row] for `rows` rows, and may be the same memory.
BOCAGE_KERNEL(void, apply_link,
              (Link link, double link_scale, size_t outputs, size_t rows,
               Planes<const double> scores, Planes<double> predictions));

}  // namespace bocage
