// Each leaf's gradient and hessian sums for every output, in fixed point.
#pragma once

#include "objective/objective.h"
#include "stats/fixed_point.h"

namespace bocage {

class VectorSums {
 public:
  /// `largest` has this rank's largest gradient of each output, and then its largest hessians.
  VectorSums(size_t leaves, std::vector<double> largest, size_t total_rows, Collective& ranks);

  /// Sums the derivatives of the sampled rows of all ranks. Call it once.
  void add(const Objective& objective, RawScores scores, LeafRows rows);

  /// Rows are not counted.
  NodeSums of(size_t leaf, size_t output) const {
    return {real(leaf, output), real(leaf, outputs_ + output)};
  }

 private:
  double real(size_t leaf, size_t plane) const {
    return double(sums_[leaf * factors_.size() + plane]) / factors_[plane];
  }

  size_t leaves_;
  size_t outputs_;
  Collective& ranks_;
  std::vector<double> factors_;  // by plane: the integer that stands for 1
  std::vector<i64> sums_;        // [leaf][plane], with a spare leaf for rows that take no part
};

}  // namespace bocage
