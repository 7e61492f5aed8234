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

/// On very many rows, the sum of the hessians and the row count would outgrow their shared word.
int most_hessian_bits(const RowGradients& gradients) { return 63 - 2 * count_bits_for(gradients); }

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

std::optional<NarrowBits> bits_needed(const NarrowTotals& totals, const RowGradients& gradients) {
  // Under varied weights the light rows have far fewer steps than the mean one.
  const i64 mean_steps = gradients.weights == WeightSpread::varied ? 64 : 16;
  const i64 needed = mean_steps * totals.rows;
  const auto bits_for = [&](i64 sum) { return kNarrowBits + (sum < needed ? kSpareBits : 0); };
  const NarrowBits bits{bits_for(totals.magnitude), bits_for(totals.hessian)};
  const bool has_room = bits.hessian == kNarrowBits || bits.hessian <= most_hessian_bits(gradients);
  if (!has_room || std::min(totals.magnitude, totals.hessian) << kSpareBits < needed) return {};
  return bits;
}

FixedScale narrow_scale(const RowGradients& gradients, NarrowBits narrow) {
  // The margin keeps a value that rounds up within its bits.
  const auto step = [](const RowValues& values, int bits) {
    return step_for(values.largest * values.unit * (1 + std::ldexp(2.0, -bits)), bits);
  };
  return {step(gradients.gradients, narrow.gradient),
          step(gradients.hessians, std::min(narrow.hessian, most_hessian_bits(gradients))),
          count_bits_for(gradients)};
}

}  // namespace bocage
