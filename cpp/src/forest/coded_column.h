// A feature as a forest reads it: each value replaced by its rank, once for all trees.
#pragma once

#include <variant>

#include "base/buffer.h"
#include "base/table.h"

namespace bocage::forest {

/// Codes count from 0 in the order of the values, and missing values have the code after the last.
/// With bins, a code stands for a run of neighbouring values.
struct CodedColumn {
  std::vector<double> lowest;   // the smallest value of each code
  std::vector<double> highest;  // and the largest; empty if that is always the same value
  bool is_categorical = false;

  /// Every row's code, in the narrowest type that holds it. Left empty for the mostly zero columns
  /// of a sparse table.
  std::variant<std::vector<u8>, std::vector<u16>, std::vector<u32>> codes;
  bool has_all_codes = true;
  Column codes_by_row;  // the same codes, next to the row's others

  struct Exception {
    u32 row;
    u32 code;
  };

  /// A mostly zero column also lists the rows whose code is not that of zero, in ascending order.
  bool is_mostly_zero = false;
  u32 zero_code = 0;
  std::vector<Exception> exceptions;

  u32 missing_code() const { return u32(lowest.size()); }

  double top(u32 code) const { return highest.empty() ? lowest[code] : highest[code]; }
};

/// Every code is held twice. A large node reads a column from end to end. The rows of a small one
/// lie far apart, and with their codes side by side each costs one cache miss for all features.
struct CodedTable {
  /// With `max_bins` above 0, a numeric column with more distinct values than that is binned.
  CodedTable(const Table& table, std::span<const u32> categories, size_t max_bins);

  std::vector<CodedColumn> columns;
  Buffer<u8> rows;
};

}  // namespace bocage::forest
