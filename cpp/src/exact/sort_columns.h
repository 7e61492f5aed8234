// Sorting each column of a table, the first step of forests and of exact boosting alike.
#pragma once

#include "base/parallel.h"
#include "base/table.h"

namespace bocage {

struct ColumnCell {
  double value;  // NaN if missing, which for a category is anything but one of its codes
  u32 row;
  u32 short_key = 0;  // for the sort
};

/// A column's cells by value and then by row. Zeros are left out, so that a sparse table stays
/// small and gives the same lists as its dense copy.
struct SortedColumn {
  std::span<const ColumnCell> present;
  std::span<const ColumnCell> missing;
};

/// Calls `visit(feature, column)` on the team's threads. A column lives only during its visit.
void sort_columns(const Table& table, std::span<const u32> categories, Range features,
                  FunctionRef<void(size_t, SortedColumn)> visit);

}  // namespace bocage
