// Sparse rows down very deep trees, in time that follows the rows' entries.
//
// A tree grown on sparse data has long zero paths: the splits that a row of zeros would pass, from
// some node down to a leaf. A row leaves one only where it has an entry. In place of walking the
// path, the row looks up each of its entries there, and jumps to the first split that turns it off.
#pragma once

#include <memory>

#include "base/table.h"
#include "predict/scorer.h"

namespace bocage {

/// How many splits a row with no entries passes.
size_t zero_path_length(const Ensemble& ensemble, const Tree& tree);

/// The table must be sparse.
std::unique_ptr<Scorer> make_sparse_scorer(const Ensemble& ensemble, const Table& table);

}  // namespace bocage
