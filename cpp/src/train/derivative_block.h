// All outputs' derivatives for a few rows at a time.
//
// Vector leaves work them out again for each use. That is about as quick as reading them back from
// memory, and leaves the scores as the only array of rows times outputs.
#pragma once

#include "objective/objective.h"
#include "train/vector_kernels.h"

namespace bocage {

/// One thread's working memory.
class DerivativeBlock {
 public:
  explicit DerivativeBlock(const Objective& objective)
      : objective_(objective),
        outputs_(objective.outputs()),
        stride_(std::clamp(kCellsInCache / outputs_ / kFewestBlockRows * kFewestBlockRows,
                           kFewestBlockRows, kMostBlockRows)),
        memory_(new (kAlignment) double[round_up(2 * outputs_, kPlaneGroup) * stride_]) {
    std::fill(memory_.get() + 2 * outputs_ * stride_,
              memory_.get() + round_up(2 * outputs_, kPlaneGroup) * stride_, 0.0);
  }

  /// Calls visit(block, planes) for each block of `rows`. The planes are each output's gradients,
  /// and then each one's hessians. Zeros pad both the planes and the rows to whole groups.
  template <class Visitor>
  void for_each(Range rows, RawScores scores, const Visitor& visit) {
    const Planes<double> planes{memory_.get(), stride_};
    for (size_t begin = rows.begin; begin < rows.end; begin += stride_) {
      const Range block{begin, std::min(rows.end, begin + stride_)};
      objective_.rough_derivatives(block, scores, planes, {planes[outputs_], stride_});
      for (size_t row = block.size(); row % kPlaneGroup != 0; ++row) {
        for (size_t plane = 0; plane < 2 * outputs_; ++plane) planes[plane][row] = 0;
      }
      visit(block, Planes<const double>(planes));
    }
  }

 private:
  static constexpr size_t kCellsInCache = 2048;
  static constexpr size_t kFewestBlockRows = 64;
  static constexpr std::align_val_t kAlignment{64};

  struct Free {
    void operator()(double* memory) const { ::operator delete[](memory, kAlignment); }
  };

  const Objective& objective_;
  size_t outputs_;
  size_t stride_;
  std::unique_ptr<double[], Free> memory_;
};

}  // namespace bocage
