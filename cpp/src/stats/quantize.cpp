#include "stats/quantize.h"

#include <atomic>
#include <bit>

#include "base/parallel.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 16384;

int count_bits_for(const RowGradients& gradients) {
  return int(std::bit_width(gradients.place.total_rows));
}

/// The finest step at which the sum of all |values| stays below 2^bits. Going by the sum, and not
/// by the largest value, leaves the other rows their precision next to one huge weight.
double finest_step(const RowValues& values, size_t rows, Collective& ranks, int bits) {
  // One bit is left for rounding, which can at most double a value.
  return step_for(magnitude_bound(values, rows, ranks), bits - 1);
}

}  // namespace

double magnitude_bound(const RowValues& values, size_t rows, Collective& ranks) {
  const double step = step_for(values.largest * values.unit, 24);
  std::atomic<i64> steps = 0;
  parallel_blocks(rows, kBlockRows,
                  [&](Range block, size_t) { steps += count_steps(values, step, block); });
  return double(global_sum(ranks, steps)) * step;
}

Quantized quantize_wide(const RowGradients& gradients, Collective& ranks, FixedSums* row_sums) {
  const int count_bits = count_bits_for(gradients);
  const FixedScale scale{
      finest_step(gradients.gradients, gradients.rows, ranks, kSumBits),
      finest_step(gradients.hessians, gradients.rows, ranks, std::min(kSumBits, 63 - count_bits)),
      count_bits};
  std::atomic<i64> gradient = 0, hessian_rows = 0;
  parallel_blocks(gradients.rows, kBlockRows, [&](Range block, size_t) {
    const FixedSums sums = round_rows(gradients, scale, block, row_sums + block.begin);
    gradient += sums.gradient;
    hessian_rows += sums.hessian_rows;
  });
  i64 total[] = {gradient, hessian_rows};
  ranks.allreduce(total, Reduction::sum);
  return {scale, {total[0], total[1]}};
}

FixedScale narrow_scale(const RowGradients& gradients) {
  // The margin keeps a value that rounds up within its bits.
  const auto step = [](const RowValues& values, int bits) {
    return step_for(values.largest * values.unit * (1 + std::ldexp(2.0, -bits)), bits);
  };
  const int count_bits = count_bits_for(gradients);
  return {step(gradients.gradients, kNarrowBits),
          step(gradients.hessians, std::min(kNarrowBits, 63 - 2 * count_bits)), count_bits};
}

}  // namespace bocage
