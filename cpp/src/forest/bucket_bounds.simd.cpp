#include "forest/bucket_bounds.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

// A row adds between 0 and `top_rate` times its weight. So, in any order of a bucket's rows, the
// left side's (weight, amount) stays within a parallelogram: one corner is reached by taking the
// whole amount first, at the top rate, and the other by taking it last. The score is convex, so it
// is highest at a corner.
void add_bucket_bounds(const BucketSums& given, double* __restrict bounds) {
  const BucketSums sums = given;
  const double least_product = 1e-6 * sums.total_weight;  // far below that of any real split
  const auto larger = [](double a, double b) { return a > b ? a : b; };
  const auto score = [&](double amount, double weight) {
    amount += sums.start_amount;
    weight += sums.start_weight;
    const double gap = amount * sums.total_weight - sums.total_amount * weight;
    return gap * gap / larger(weight * (sums.total_weight - weight), least_product);
  };
  const double per_amount = 1 / sums.top_rate;
  const double* amounts = sums.amounts;
  const double* weights = sums.weights;
  for (size_t i = 0; i < sums.count; ++i) {
    const double carrier = (amounts[i + 1] - amounts[i]) * per_amount;
    const double ends =
        larger(score(amounts[i], weights[i]), score(amounts[i + 1], weights[i + 1]));
    const double corners = larger(score(amounts[i + 1], weights[i] + carrier),
                                  score(amounts[i], weights[i + 1] - carrier));
    bounds[i] += larger(ends, corners);
  }
}

BOCAGE_SIMD_END
