// Training rows, as tables that can be visited more than once.
#pragma once

#include <functional>

#include "base/parallel.h"
#include "base/table.h"

namespace bocage {

using BatchVisitor = FunctionRef<void(const Table& batch, size_t first_row)>;

/// This rank's rows. A table in memory is a single batch.
struct Batches {
  size_t rows = 0;
  std::vector<u32> categories;  // each feature's number of levels; 0 for a numeric feature
  /// Visits the batches in order. A batch need only live during its visit.
  std::function<void(BatchVisitor)> for_each;

  static Batches of(const Table& table, std::vector<u32> categories) {
    return {table.rows, std::move(categories), [&table](BatchVisitor visit) { visit(table, 0); }};
  }
};

}  // namespace bocage
