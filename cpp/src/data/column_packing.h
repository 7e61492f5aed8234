// Fewer additions: few-valued features share one byte that names their combination in the row.
//
// Only combinations that occur get a code. So 40 one-hot columns take 40 codes and not 2^40, and a
// histogram of the byte costs one addition a row where the columns would cost 40. It loses nothing.
#pragma once

#include "data/binned_matrix.h"

namespace bocage {

/// A dense feature with more bins could not share a byte with any other.
inline constexpr size_t kMostPackableBins = 128;

/// Moves every dense feature of up to kMostPackableBins bins, and the sparse ones that gain from
/// it, into new columns.
void pack_columns(BinnedMatrix& matrix);

}  // namespace bocage
