// The loops of vector leaves that visit every output of every row.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Planes are taken this many at a time, so that one row's numbers fill a vector.
inline constexpr size_t kPlaneGroup = 8;

/// `mix_planes` is never given more rows than this.
inline constexpr size_t kMostBlockRows = 256;

/// Writes each row's sum of weights[p] * planes[p][row]. Raises largest[p * kPlaneGroup + j], for
/// some j, to each magnitude in plane p. The planes' rows must be padded to a whole group.
BOCAGE_KERNEL(void, mix_planes,
              (Planes<const double> planes, std::span<const double> weights, size_t rows,
               double* mixed, double* largest));

/// Adds the integer nearest to factors[p] * planes[p][row] to sums[leaves[row]][p]. Both the planes
/// and the rows must be whole groups.
BOCAGE_KERNEL(void, add_to_leaves,
              (Planes<const double> planes, std::span<const double> factors,
               std::span<const u32> leaves, i64* sums));

/// Adds steps[leaves[row] * width + k] to scores[k][row], for every k below `width`. `steps` must
/// be readable for a group past its end.
BOCAGE_KERNEL(void, add_leaf_vectors,
              (const double* steps, size_t width, std::span<const u32> leaves,
               Planes<double> scores));

}  // namespace bocage
