// Newton's step for a leaf that is linear in some features: the b that solves (Z'HZ + L) b = -Z'g.
//
// Z holds a column of ones, and each feature moved and scaled into [-1, 1] by its extremes in the
// leaf. So a feature's units and offset cost no precision, and every product has a known bound. The
// products are rounded to integers before they are added, which makes the sums the same for any
// threads, ranks and instruction sets.
#pragma once

#include <optional>

#include "stats/leaf_columns.h"

namespace bocage {

/// A column's value x stands as (x - center) * scale.
struct Scaling {
  double center = 0;
  double scale = 0;
};

/// Over the leaf's complete rows: those that are sampled, and finite in each of its features.
struct NormalEquations {
  i64 rows = 0;
  std::vector<Scaling> features;
  std::vector<double> gradient;  // Z'g
  std::vector<double> hessian;   // Z'HZ: row i holds columns 0 to i
  double rounding = 0;           // an entry of `hessian` may be off by this

  double hessian_at(size_t i, size_t j) const { return hessian[i * (i + 1) / 2 + j]; }
};

/// For each leaf, over the rows of all ranks. Leaves the rows in `columns`.
std::vector<NormalEquations> sum_normal_equations(const Table& table, const Tree& tree,
                                                  const RowGradients& gradients,
                                                  std::span<const u32> leaf_of_row,
                                                  LeafColumns& columns, Collective& ranks);

/// The step is `mean + sum of slope * (x - feature's mean)`, where means are weighted by hessians.
struct LinearStep {
  double mean = 0;
  std::vector<double> feature_means;
  std::vector<double> slopes;  // 0 for a feature that is constant in the leaf
  double swing = 0;            // no complete row's step is further than this from the mean
};

/// Nothing if the leaf has no more complete rows than features. `l2` penalises the slopes.
std::optional<LinearStep> solve(const NormalEquations& equations, double l2);

/// Takes the incomplete rows out of the run, and returns how many are left. Raises `extremes`,
/// which holds for each column the largest value and the negated smallest.
BOCAGE_KERNEL(i64, keep_complete_rows, (const LeafRun& run, double* extremes));

/// Adds Z'g and then Z'HZ to `sums`. `scalings` is by column, and must keep products below 2^51.
/// `scratch` has room for the run's columns and one more.
BOCAGE_KERNEL(void, add_products,
              (const LeafRun& run, const Scaling* scalings, double* scratch, i64* sums));

}  // namespace bocage
