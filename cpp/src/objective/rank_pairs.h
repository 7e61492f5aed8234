// The inner loop of LambdaMART: every pair of one query's rows.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Arrays are padded, with any numbers, to a multiple of this.
inline constexpr size_t kPairLanes = 8;

/// One query, by position from the highest score down.
///
/// Swapping positions i < j changes the metric by min(|gain i - gain j|, 1) (upper i - lower j).
struct RankedQuery {
  size_t count;
  size_t top;  // i is below this
  const double* scores;
  const double* gains;
  const double* upper;
  const double* lower;
  double* gradients;
  double* hessians;
  double* scratch;  // as long as three of the others
};

/// Gives each pair a logistic loss on its difference of scores times `steepness`, weighted by that
/// change, and if `by_distance`, divided by that difference. Returns the pairs' summed |gradient|.
/// All derivatives are by the scores times `steepness`.
BOCAGE_KERNEL(double, pair_derivatives, (RankedQuery query, double steepness, bool by_distance));

}  // namespace bocage
