// One tree at a time, for many rows side by side: the method for deep trees.
//
// Each tree is packed into small nodes just before its turn, and stays in the cache while every
// row passes through it. Nothing is kept afterwards, so a forest needs no second copy in memory.
#pragma once

#include <memory>

#include "predict/inputs.h"
#include "predict/scorer.h"

namespace bocage {

/// How many rows the per-tree scorer should take at once, or 0 if the model is beyond its limits.
size_t per_tree_rows(const Ensemble& ensemble, const ModelInputs& inputs, const Table& table);

std::unique_ptr<Scorer> make_per_tree_scorer(const Ensemble& ensemble, const ModelInputs& inputs,
                                             const Table& table, size_t most_rows);

}  // namespace bocage
