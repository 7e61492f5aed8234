#include "stats/leaf_sums.h"

#include <bit>

#include "base/parallel.h"
#include "stats/quantize.h"

namespace bocage {
namespace {

constexpr size_t kTaskRows = 8192;
constexpr size_t kBlockRows = 512;
/// Neighbouring rows often share a leaf. With copies of the sums they need not wait for each other.
constexpr size_t kCopies = 4;

}  // namespace

std::vector<NodeSums> sum_leaves(const RowGradients& gradients, std::span<const u32> leaf_of_row,
                                 size_t leaves, Collective& ranks) {
  // No bits go to a row count here, which the tree has already.
  const int bits = std::min(kSumBits - 1, 62 - int(std::bit_width(gradients.place.total_rows)));
  const auto step = [&](const RowValues& values) {
    return step_for(values.largest * values.unit, bits);
  };
  const FixedScale scale{step(gradients.gradients), step(gradients.hessians), 0};

  std::vector<std::vector<FixedSums>> by_thread(thread_count());
  parallel_blocks(gradients.rows, kTaskRows, [&](Range rows, size_t thread) {
    by_thread[thread].resize(leaves * kCopies);
    FixedSums* sums = by_thread[thread].data();
    FixedSums block[kBlockRows];
    for (size_t begin = rows.begin; begin < rows.end; begin += kBlockRows) {
      const size_t count = std::min(kBlockRows, rows.end - begin);
      round_rows(gradients, scale, {begin, begin + count}, block);
      const u32* leaf = leaf_of_row.data() + begin;
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) sums[leaf[i] * kCopies + i % kCopies] += block[i];
    }
  });

  std::vector<i64> totals(2 * leaves);
  for (const std::vector<FixedSums>& sums : by_thread) {
    for (size_t i = 0; i < sums.size(); ++i) {
      totals[i / kCopies * 2] += sums[i].gradient;
      totals[i / kCopies * 2 + 1] += sums[i].hessian_rows;
    }
  }
  ranks.allreduce(totals, Reduction::sum);
  std::vector<NodeSums> real(leaves);
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    real[leaf] = scale.real({totals[2 * leaf], totals[2 * leaf + 1]});
  }
  return real;
}

}  // namespace bocage
