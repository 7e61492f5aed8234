// A feature as a forest reads it: each value replaced by a code, once for all trees.
#pragma once

#include <variant>

#include "base/buffer.h"
#include "base/table.h"
#include "forest/code_values.h"
#include "forest/forest_config.h"

namespace bocage::forest {

struct CodedColumn {
  CodeValues values;
  bool is_categorical = false;
  bool fits_float32 = false;  // rounding changes none of its values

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

  u32 missing_code() const { return values.missing_code(); }

  size_t code_bytes() const { return has_all_codes ? size_t{1} << codes.index() : 0; }
};

/// Every code is held twice. A large node reads a column from end to end. The rows of a small one
/// lie far apart, and with their codes side by side each costs one cache miss for all features.
struct CodedTable {
  CodedTable(const Table& table, std::span<const u32> categories, const ForestConfig& config);

  std::vector<CodedColumn> columns;
  size_t row_bytes = 0;
  Buffer<u8> rows;
};

}  // namespace bocage::forest
