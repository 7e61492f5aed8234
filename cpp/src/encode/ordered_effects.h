// Target statistics that leak nothing, as in Prokhorenkova et al., "CatBoost" (2018).
//
// A cell's effect is the Newton step of its rows, -G / (H + prior). A training row is given the
// effect of only the rows before it in a random order, so its own target is never in its features.
#pragma once

#include "base/types.h"

namespace bocage {

/// A loss's derivatives at the starting scores, for each output that gets an effect.
struct Signals {
  Planes<const double> gradients;
  Planes<const double> hessians;
  std::span<const double> priors;
};

/// The order of the rows. Those of one block, such as a query, do not see each other.
struct RowOrder {
  std::span<const u32> rows;
  std::span<const u32> block_ends;  // ascending positions in `rows`
};

/// Each cell's effects and then its number of rows.
struct CellValues {
  std::vector<u64> keys;
  std::vector<float> values;
};

/// Fills `columns` for the training rows: an effect for each signal, then the count of the cell's
/// rows in other blocks. A row in no cell gets zeros. Returns what new rows are to be given.
CellValues ordered_effects(std::span<const u64> keys, const Signals& signals, RowOrder order,
                           Planes<float> columns);

}  // namespace bocage
