// Sparse rows down very deep trees, in time that follows the rows' entries.
//
// A tree grown on sparse data has long spines: runs of splits that a row passes straight through
// unless it has an entry for one of them. In place of walking a spine, the row looks up each of its
// entries there, and jumps to the first split that turns it off.
#pragma once

#include <memory>

#include "base/table.h"
#include "predict/scorer.h"

namespace bocage {

/// How many splits a row with no entries passes.
size_t main_spine_length(const Ensemble& ensemble, const Tree& tree);

/// The table must be sparse.
std::unique_ptr<Scorer> make_spine_walk(const Ensemble& ensemble, const Table& table);

}  // namespace bocage
