// Counts over a table's columns, by which later data is compared with the training data.
//
// Each takes one pass, which on sparse rows costs their entries. `features` ascend.
#pragma once

#include "base/table.h"
#include "data/column_summary.h"

namespace bocage {

std::vector<Census> column_censuses(const Table& table, std::span<const u32> features);

/// Adds to [feature's place][j] how many values lie below `edges` at the same position.
void count_below(const Table& table, std::span<const u32> features, Planes<const double> edges,
                 Planes<i64> counts);

/// For each feature, the rows of each of its `levels` codes, then those of unseen levels.
std::vector<std::vector<i64>> count_levels(const Table& table, std::span<const u32> features,
                                           std::span<const u32> levels);

/// `take_census` for fewer than 2^31 floats, of which twice as many fit in a register.
BOCAGE_KERNEL(Census, take_float_census, (std::span<const float> values));

}  // namespace bocage
