// What is known about the rows of one data set besides their features.
#pragma once

#include "base/types.h"

namespace bocage {

/// Views of this rank's rows. Every number is finite and every weight is positive.
struct Targets {
  size_t rows = 0;
  size_t columns = 1;
  Planes<const double> y;             // [column][row]; a class is its index from 0
  std::span<const double> weights;    // empty when they are all 1
  Planes<const double> offsets;       // [output][row], added to the raw score; null if none
  std::span<const i64> query_starts;  // for ranking: queries + 1 row positions

  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

}  // namespace bocage
