#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// One output's running sums, at the `count + 1` ends of `count` buckets.
struct BucketSums {
  const double* amounts;
  const double* weights;
  size_t count;
  double start_amount;  // what is on the left before the first bucket
  double start_weight;
  double total_amount;
  double total_weight;
  double top_rate;
};

/// Adds to each bucket's bound the most that MeanGap can score within it, ends included.
BOCAGE_KERNEL(void, add_bucket_bounds, (const BucketSums& sums, double* bounds));

}  // namespace bocage
