// One row down many trees side by side, or a few rows down one tree. Unless it is given them
// `packed`, it reads the trees and the table as they are, so it has no set-up cost: the method for
// a few rows, and for a few deep trees on a wide table.
#pragma once

#include <memory>

#include "base/table.h"
#include "predict/packed_trees.h"

namespace bocage {

/// Adds the trees' leaves for a row that has a value for every feature to [output][0].
void add_trees_to_row(std::span<const Tree> trees, const PackedTrees* packed, const double* row,
                      Planes<double> scores);

std::unique_ptr<Scorer> make_per_row_scorer(const Ensemble& ensemble, const PackedTrees* packed,
                                            const Table& table);

}  // namespace bocage
