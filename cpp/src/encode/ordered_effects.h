// Target statistics that leak nothing, as in Prokhorenkova et al., "CatBoost" (2018).
//
// A key's effect is the Newton step of its rows, -G / (H + prior). A training row is given the
// effect of only the rows before it in a random order, so its own target is never in its features.
#pragma once

#include "base/types.h"

namespace bocage {

/// A loss's derivatives at the starting scores, for each output that gets an effect.
struct Derivatives {
  Planes<const double> gradients;
  Planes<const double> hessians;
  std::span<const double> priors;
};

/// The order of the rows. Those of one block, such as a query, do not see each other.
struct RowOrder {
  std::span<const u32> rows;
  std::span<const u32> block_ends;  // ascending positions in `rows`
};

/// Each key's effects and then its number of rows.
struct KeyValues {
  std::vector<u64> keys;
  std::vector<float> values;
};

/// Fills `columns` for the training rows: an effect for each output, then the count of the key's
/// rows in other blocks. A row with no key gets zeros. Returns what new rows are to be given.
KeyValues ordered_effects(std::span<const u64> keys, const Derivatives& derivatives, RowOrder order,
                          Planes<float> columns);

}  // namespace bocage
