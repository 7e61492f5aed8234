// The search that turns numbers into bins, for training and for prediction.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Ascending cut points, prepared for searching. A value's bin is the number of cuts below it, so
/// `value <= cuts[k]` exactly when `bin <= k`. NaN gets `missing_bin`.
struct CutSearch {
  CutSearch() = default;
  CutSearch(std::span<const double> cuts, u32 missing_bin);

  u32 missing_bin = 0;
  std::vector<double> doubles;  // padded with infinity to a power of two
  std::vector<float> floats;    // rounded down, which keeps every comparison with a float
};

// The byte forms need every bin, the missing one too, to be below 256.
BOCAGE_KERNEL(void, floats_to_bytes, (const CutSearch&, std::span<const float>, u8* bins));
BOCAGE_KERNEL(void, doubles_to_bytes, (const CutSearch&, std::span<const double>, u8* bins));
BOCAGE_KERNEL(void, doubles_to_words, (const CutSearch&, std::span<const double>, u16* bins));

}  // namespace bocage
