#include "forest/coded_column.h"

#include "exact/sort_columns.h"
#include "model/thresholds.h"

namespace bocage::forest {
namespace {

constexpr size_t kRowsPerException = 8;  // at least, in a mostly zero column
constexpr size_t kRowsPerCopy = 256;

DistinctValues distinct_values(std::span<const ColumnCell> cells, size_t unlisted_zeros) {
  DistinctValues column;
  column.values.reserve(cells.size() + 1);
  column.below.reserve(cells.size() + 2);
  for (size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
    while (end < cells.size() && cells[end].value == cells[begin].value) ++end;
    column.append(cells[begin].value, i64(end - begin));
  }
  if (unlisted_zeros > 0) column.insert(0, i64(unlisted_zeros));
  return column;
}

CodeValues choose_codes(DistinctValues column, bool is_categorical, const ForestConfig& config) {
  if (is_categorical) return CodeValues::of_levels(std::move(column));
  if (config.max_bins > 0) return CodeValues::of_bins(std::move(column), config.max_bins);
  return CodeValues::of_numbers(std::move(column), config.tree.random_thresholds);
}

/// Calls `visit(row, code)` for every cell.
template <class Visitor>
void for_each_code(SortedColumn sorted, const CodedColumn& column, const Visitor& visit) {
  u32 code = 0;
  for (const ColumnCell& cell : sorted.present) {
    code = column.values.code_of(cell.value, code);
    visit(cell.row, code);
  }
  for (const ColumnCell& cell : sorted.missing) visit(cell.row, column.missing_code());
}

template <class Code>
void write_codes(SortedColumn sorted, size_t rows, CodedColumn& column) {
  std::vector<Code> codes(rows, Code(column.zero_code));
  for_each_code(sorted, column, [&](u32 row, u32 code) { codes[row] = Code(code); });
  column.codes = std::move(codes);
}

void list_exceptions(SortedColumn sorted, CodedColumn& column) {
  for_each_code(sorted, column, [&](u32 row, u32 code) {
    if (code != column.zero_code) column.exceptions.push_back({row, code});
  });
  std::sort(column.exceptions.begin(), column.exceptions.end(),
            [](auto a, auto b) { return a.row < b.row; });
}

CodedColumn code_column(SortedColumn sorted, const Table& table, bool is_categorical,
                        const ForestConfig& config) {
  CodedColumn column;
  column.is_categorical = is_categorical;
  const size_t listed = sorted.present.size() + sorted.missing.size();
  DistinctValues distinct = distinct_values(sorted.present, table.rows - listed);
  column.fits_float32 = all_fit_float32(distinct.values);
  column.values = choose_codes(std::move(distinct), is_categorical, config);
  if (listed < table.rows) column.zero_code = column.values.code_of(0, 0);
  column.is_mostly_zero = listed * kRowsPerException <= table.rows;
  if (column.is_mostly_zero) list_exceptions(sorted, column);

  column.has_all_codes = !(column.is_mostly_zero && table.is_sparse());
  if (!column.has_all_codes) return column;
  const size_t code_count = size_t{column.missing_code()} + !sorted.missing.empty();
  if (code_count <= 1 << 8) {
    write_codes<u8>(sorted, table.rows, column);
  } else if (code_count <= 1 << 16) {
    write_codes<u16>(sorted, table.rows, column);
  } else {
    write_codes<u32>(sorted, table.rows, column);
  }
  return column;
}

Buffer<u8> copy_by_row(std::span<CodedColumn> columns, size_t rows) {
  std::vector<std::pair<CodedColumn*, size_t>> offsets;
  size_t stride = 0;
  for (CodedColumn& column : columns) {
    if (column.has_all_codes) offsets.emplace_back(&column, stride);
    stride += column.code_bytes();
  }
  Buffer<u8> bytes(rows * stride);
  for (const auto& [column, offset] : offsets) {
    column->codes_by_row = {bytes.data() + offset, std::ptrdiff_t(stride)};
  }
  parallel_blocks(rows, kRowsPerCopy, [&](Range block, size_t) {
    for (const auto& [column, offset] : offsets) {
      const auto copy = [=, to = bytes.data() + offset](const auto& codes) {
        const auto* from = codes.data();
        for (size_t row = block.begin; row < block.end; ++row) {
          std::memcpy(to + row * stride, from + row, sizeof *from);
        }
      };
      std::visit(copy, column->codes);
    }
  });
  return bytes;
}

}  // namespace

CodedTable::CodedTable(const Table& table, std::span<const u32> categories,
                       const ForestConfig& config)
    : columns(table.features) {
  sort_columns(table, categories, {0, table.features}, [&](size_t feature, SortedColumn sorted) {
    columns[feature] = code_column(sorted, table, categories[feature] > 0, config);
  });
  for (const CodedColumn& column : columns) row_bytes += column.code_bytes();
  rows = copy_by_row(columns, table.rows);
}

}  // namespace bocage::forest
