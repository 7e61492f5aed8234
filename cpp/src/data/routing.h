// Sending binned rows down a finished tree.
#pragma once

#include "data/binned_matrix.h"
#include "model/tree.h"

namespace bocage {

/// Writes each row's leaf, leaving alone the rows flagged in `skipped`, if that is not empty.
/// Returns false, having done nothing, if a split of the tree does not fall between bins.
bool route_rows(const BinnedMatrix& matrix, const Tree& tree, std::span<const u8> skipped,
                std::span<u32> leaf_of_row);

}  // namespace bocage
