#include "forest/coded_column.h"

#include <cmath>

#include "exact/sort_columns.h"

namespace bocage::forest {
namespace {

constexpr size_t kRowsPerException = 8;  // at least, in a mostly zero column
constexpr double kBinsPerWideBin = 4;
constexpr size_t kRowsPerCopy = 256;

/// Calls `visit(value, rows)` for each distinct value in order, the unlisted zeros included.
template <class Visitor>
void for_each_value(std::span<const ColumnCell> cells, size_t zeros, const Visitor& visit) {
  for (size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
    const double value = cells[begin].value;
    if (zeros > 0 && value > 0) {
      visit(0.0, zeros);
      zeros = 0;
    }
    while (end < cells.size() && cells[end].value == value) ++end;
    visit(value, end - begin);
  }
  if (zeros > 0) visit(0.0, zeros);
}

/// Fills in the range of each code. A bin closes once it has its share of the rows that are left,
/// or once it is wide: by rows alone, the whole of a long tail would get one prediction.
void choose_codes(std::span<const ColumnCell> cells, size_t zeros, size_t max_bins,
                  CodedColumn& column) {
  std::vector<double> values;
  values.reserve(cells.size() + 1);
  for_each_value(cells, zeros, [&](double value, size_t) { values.push_back(value); });
  size_t values_left = values.size();
  if (max_bins == 0 || values_left <= max_bins) {
    column.lowest.assign(values.begin(), values.end());
    return;
  }
  // Infinite values are not part of the range.
  const double first = values[std::isinf(values.front())];
  const double last = values[values_left - 1 - std::isinf(values.back())];
  const double widest = (last / double(max_bins) - first / double(max_bins)) * kBinsPerWideBin;
  size_t rows_left = cells.size() + zeros;
  size_t room = 0;
  for_each_value(cells, zeros, [&](double value, size_t rows) {
    const size_t bins_left = max_bins - column.lowest.size();
    if (bins_left > 0 &&
        (2 * room < rows || values_left <= bins_left || value - column.lowest.back() > widest)) {
      const double kept_for_width = value >= first && value < last ? (last - value) / widest : 0;
      const double spare = std::max(double(bins_left) - kept_for_width, 1.0);
      room = size_t(double(rows_left) / spare);
      column.lowest.push_back(value);
      column.highest.push_back(value);
    }
    column.highest.back() = value;
    room -= std::min(room, rows);
    rows_left -= rows;
    --values_left;
  });
}

/// Calls `visit(row, code)` for every cell.
template <class Visitor>
void for_each_code(SortedColumn sorted, const CodedColumn& column, const Visitor& visit) {
  u32 code = 0;
  for (const ColumnCell& cell : sorted.present) {
    while (column.top(code) < cell.value) ++code;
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
                        size_t max_bins) {
  CodedColumn column;
  column.is_categorical = is_categorical;
  const size_t listed = sorted.present.size() + sorted.missing.size();
  choose_codes(sorted.present, table.rows - listed, is_categorical ? 0 : max_bins, column);
  if (listed < table.rows) {
    while (column.top(column.zero_code) < 0) ++column.zero_code;
  }
  column.is_mostly_zero = listed * kRowsPerException <= table.rows;
  if (column.is_mostly_zero) list_exceptions(sorted, column);

  column.has_all_codes = !(column.is_mostly_zero && table.is_sparse());
  if (!column.has_all_codes) return column;
  const size_t code_count = column.lowest.size() + !sorted.missing.empty();
  if (code_count <= 1 << 8) {
    write_codes<u8>(sorted, table.rows, column);
  } else if (code_count <= 1 << 16) {
    write_codes<u16>(sorted, table.rows, column);
  } else {
    write_codes<u32>(sorted, table.rows, column);
  }
  return column;
}

size_t code_bytes(const CodedColumn& column) {
  return column.has_all_codes ? size_t{1} << column.codes.index() : 0;
}

Buffer<u8> copy_by_row(std::span<CodedColumn> columns, size_t rows) {
  std::vector<std::pair<CodedColumn*, size_t>> offsets;
  size_t stride = 0;
  for (CodedColumn& column : columns) {
    if (column.has_all_codes) offsets.emplace_back(&column, stride);
    stride += code_bytes(column);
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

CodedTable::CodedTable(const Table& table, std::span<const u32> categories, size_t max_bins)
    : columns(table.features) {
  sort_columns(table, categories, {0, table.features}, [&](size_t feature, SortedColumn sorted) {
    columns[feature] = code_column(sorted, table, categories[feature] > 0, max_bins);
  });
  rows = copy_by_row(columns, table.rows);
}

}  // namespace bocage::forest
