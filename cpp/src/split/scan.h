// The boosters' scan for the best boundary, shared by histograms, sorted columns and categories.
//
// It runs in two stages. A vector loop bounds every boundary's gain from above, ignoring all
// constraints. Only the few that could still win go on to the exact rule, `NodeScan::gain`, which
// is therefore written once, in scalar code, with every option a run-time value.
#pragma once

#include "base/isa.h"
#include "split/gain.h"

namespace bocage {

/// Arrays given to the scan must be readable for this many entries past their end.
inline constexpr size_t kScanPadding = 8;

/// For each candidate boundary, the sums of the rows to its left.
struct LeftSums {
  const i64* gradient = nullptr;
  const i64* hessian_rows = nullptr;
  size_t size = 0;
  FixedSums extra{};  // added to each: the missing values, when they go left

  FixedSums operator[](size_t position) const {
    return FixedSums{gradient[position], hessian_rows[position]} + extra;
  }

  LeftSums slice(Range run) const {
    return {gradient + run.begin, hessian_rows + run.begin, run.size(), extra};
  }
};

struct Boundary {
  double gain = -kInfinity;
  size_t position = 0;

  bool found() const { return gain > -kInfinity; }
};

/// The rules for splitting one node.
struct NodeScan {
  NodeScan(const TreeConfig& config, const FixedScale& scale, const OpenNode& node);

  /// The same node, with a further L2 penalty on its children.
  NodeScan with_extra_l2(double extra) const {
    NodeScan scan = *this;
    scan.children.extra_l2 = extra;
    scan.restate_in_steps();
    return scan;
  }

  /// The gain of sending `left` to the left, or -infinity if a monotone constraint forbids it.
  double gain(FixedSums left, int direction) const;

  /// Whether both children would be large enough.
  bool fits(FixedSums left) const;

  /// A split with its gain and sums filled in, and missing values following the larger child.
  Split split_at(i32 feature, double gain, FixedSums left) const;

  Penalty penalty;
  FixedScale scale;
  LeafContext children;
  FixedSums total;
  i64 min_hessian;     // in steps
  bool is_free;        // nothing moves a child's value from its optimum
  double parent_gain;  // what the node saves as a leaf
  double least_gain;   // anything less is rounding noise, or would be refused by the grower

  /// For the first stage, in units of the fixed-point steps.
  struct InSteps {
    double l1, l2, per_gain;
    double gradient, hessian;
    double curvature, per_curvature;  // of both children together
  } steps;

 private:
  void restate_in_steps();
};

/// The first boundary of highest gain, if that is at least `to_beat` and `scan.least_gain`.
/// `direction` is the feature's monotone constraint.
BOCAGE_KERNEL(Boundary, best_boundary,
              (const NodeScan& scan, const LeftSums& left, int direction, double to_beat));

}  // namespace bocage
