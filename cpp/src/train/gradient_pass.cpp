#include "train/gradient_pass.h"

#include <bit>

#include "base/errors.h"
#include "base/parallel.h"

namespace bocage {
namespace {

/// Blocks small enough for their doubles to stay in cache, and of whole queries if there are any.
std::vector<Range> cut_blocks(const Targets& targets, size_t outputs) {
  const size_t wanted = std::clamp<size_t>(4096 / outputs / 16 * 16, 64, 1024);
  std::vector<Range> blocks;
  auto query = targets.query_starts.begin();
  for (size_t begin = 0; begin < targets.rows; begin = blocks.back().end) {
    size_t end = std::min(targets.rows, begin + wanted);
    if (!targets.query_starts.empty()) {
      query = std::lower_bound(query, targets.query_starts.end(), i64(std::min(end, begin + 256)));
      end = size_t(*query);
    }
    blocks.push_back({begin, end});
  }
  return blocks;
}

/// Of two magnitudes, with NaN above all.
double larger(double a, double b) { return std::bit_cast<i64>(a) < std::bit_cast<i64>(b) ? b : a; }

}  // namespace

GradientPass::GradientPass(Objective& objective, const Targets& targets, Collective& ranks)
    : objective_(objective),
      ranks_(ranks),
      outputs_(objective.outputs()),
      blocks_(cut_blocks(targets, outputs_)),
      gradients_(outputs_, targets.rows) {
  for (const Range block : blocks_) block_stride_ = std::max(block_stride_, block.size());
  block_stride_ = round_up(block_stride_, 16) + 8;
}

ScaledFloats& GradientPass::plane(size_t index) {
  return index < outputs_ ? gradients_.gradients[index] : gradients_.hessians[index - outputs_];
}

std::vector<double> GradientPass::fill(RawScores scores) {
  const size_t planes = 2 * outputs_;
  while (scratch_.size() < thread_count()) scratch_.emplace_back(planes * (block_stride_ + 1));
  const auto maxima_of = [&](Buffer<double>& scratch) {
    return scratch.data() + planes * block_stride_;
  };
  for (Buffer<double>& scratch : scratch_) std::fill_n(maxima_of(scratch), planes, 0.0);

  const size_t per_task = divide_up(blocks_.size() + 1, 16 * thread_count());
  parallel_blocks(blocks_.size(), per_task, [&](Range task, size_t thread) {
    const Planes<double> block{scratch_[thread].data(), block_stride_};
    double* maxima = maxima_of(scratch_[thread]);
    for (const Range rows : std::span(blocks_).subspan(task.begin, task.size())) {
      objective_.derivatives(rows, scores, block, {block[outputs_], block_stride_});
      for (size_t i = 0; i < planes; ++i) {
        ScaledFloats& to = plane(i);
        const double most =
            store_as_floats({block[i], rows.size()}, to.unit, to.values.data() + rows.begin);
        maxima[i] = larger(maxima[i], most);
      }
    }
  });

  std::vector<double> maxima(planes);
  for (Buffer<double>& scratch : scratch_) {
    for (size_t i = 0; i < planes; ++i) maxima[i] = larger(maxima[i], maxima_of(scratch)[i]);
  }
  for (double& most : maxima) most = std::isnan(most) ? kInfinity : most;
  global_max(ranks_, maxima);
  return maxima;
}

Gradients& GradientPass::run(RawScores scores, size_t round) {
  objective_.begin_round(scores, round);
  const std::vector<double> maxima = fill(scores);
  bool units_changed = false;
  for (size_t i = 0; i < maxima.size(); ++i) {
    if (!(maxima[i] < 1e150)) {
      reject("In round ", round + 1,
             " the loss has a gradient or hessian that is not finite, or is ",
             "above 1e150. Lower the learning rate, or rescale the target.");
    }
    if (round == 0 && i < outputs_ && maxima[i] > 0 && maxima[i] < 1e-140) {
      reject("The target varies by only ", maxima[i],
             ", and the square of that underflows. Rescale it to above 1e-140.");
    }
    // Below this, nothing is left to learn and squares would underflow.
    const double unit = unit_for(std::max(maxima[i], maxima[i] > 0 ? 1e-150 : 0));
    units_changed |= unit != plane(i).unit;
    plane(i).unit = unit;
    plane(i).largest = maxima[i] > 0 ? std::max(float(maxima[i] / unit), 0x1p-40f) : 0;
  }
  if (units_changed) fill(scores);
  return gradients_;
}

}  // namespace bocage
