// The search that turns numbers into bins, for training and for prediction.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// The largest float that is at most `cut`. Any float compares with it as with `cut` itself.
inline float float_at_most(double cut) {
  const float nearest = static_cast<float>(cut);
  return nearest > cut ? std::nextafter(nearest, -HUGE_VALF) : nearest;
}

template <class Real>
using Key = std::conditional_t<sizeof(Real) == 4, u32, u64>;

/// An unsigned integer with the order of `value`, in which -0 equals 0. A search that steps by an
/// integer comparison needs only an add with carry.
template <class Real>
[[gnu::always_inline]] inline Key<Real> unsigned_key(Real value) {
  constexpr Key<Real> kSign = Key<Real>{1} << (8 * sizeof(Real) - 1);
  const auto bits = std::bit_cast<Key<Real>>(value);
  return value < 0 ? ~bits : bits | kSign;
}

/// Cuts as a complete binary tree: the root is entry 1, and the children of k are 2k and 2k + 1.
/// Each level is then a short run of memory, which fits in registers.
template <class Real>
struct CutTree {
  std::vector<Real> pivots;
  std::vector<Key<Real>> keys;  // of the pivots
};

/// Ascending cut points, prepared for searching. A value's bin is the number of cuts below it, so
/// `value <= cuts[k]` exactly when `bin <= k`. NaN gets `missing_bin`.
struct CutSearch {
  CutSearch() = default;
  CutSearch(std::span<const double> cuts, u32 missing_bin);

  u32 missing_bin = 0;
  u32 levels = 0;
  CutTree<double> doubles;
  CutTree<float> floats;
};

// The byte forms need every bin, the missing one too, to be below 256.
BOCAGE_KERNEL(void, floats_to_bytes, (const CutSearch&, std::span<const float>, u8* bins));
BOCAGE_KERNEL(void, doubles_to_bytes, (const CutSearch&, std::span<const double>, u8* bins));
BOCAGE_KERNEL(void, doubles_to_words, (const CutSearch&, std::span<const double>, u16* bins));

}  // namespace bocage
