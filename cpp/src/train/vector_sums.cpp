#include "train/vector_sums.h"

#include <bit>
#include <optional>

#include "base/buffer.h"
#include "train/derivative_block.h"

namespace bocage {
namespace {

constexpr size_t kTaskRows = 1024;

}  // namespace

VectorSums::VectorSums(size_t leaves, std::vector<double> largest, size_t total_rows,
                       Collective& ranks)
    : leaves_(leaves),
      outputs_(largest.size() / 2),
      ranks_(ranks),
      factors_(round_up(largest.size(), kPlaneGroup)),
      sums_((leaves + 1) * factors_.size()) {
  global_max(ranks, largest);
  const int bits = std::min(kSumBits - 1, 62 - int(std::bit_width(total_rows)));
  for (size_t plane = 0; plane < largest.size(); ++plane) {
    factors_[plane] = 1 / step_for(std::max(largest[plane], 1e-280), bits);
  }
}

void VectorSums::add(const Objective& objective, RawScores scores, LeafRows rows) {
  struct Share {
    DerivativeBlock derivatives;
    Buffer<i64> sums;
  };

  std::vector<std::optional<Share>> by_thread(thread_count());
  parallel_blocks(rows.leaf_of_row.size(), kTaskRows, [&](Range task, size_t thread) {
    std::optional<Share>& own = by_thread[thread];
    if (!own) own.emplace(Share{DerivativeBlock(objective), Buffer<i64>(sums_.size())});
    own->derivatives.for_each(task, scores, [&](Range block, Planes<const double> planes) {
      u32 leaves[kMostBlockRows];
      const size_t padded = round_up(block.size(), kPlaneGroup);
      std::copy_n(rows.leaf_of_row.data() + block.begin, block.size(), leaves);
      std::fill(leaves + block.size(), leaves + padded, u32(leaves_));
      for (size_t i = 0; i < (rows.sampled.empty() ? 0 : block.size()); ++i) {
        leaves[i] = rows.sampled[block.begin + i] ? leaves[i] : u32(leaves_);
      }
      add_to_leaves(planes, factors_, {leaves, padded}, own->sums.data());
    });
  });
  for (const std::optional<Share>& share : by_thread) {
    for (size_t i = 0; share && i < sums_.size(); ++i) sums_[i] += share->sums[i];
  }
  ranks_.allreduce(sums_, Reduction::sum);
}

}  // namespace bocage
