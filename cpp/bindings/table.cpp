// Tables over numpy's memory. Nothing is copied, and everything that the engine trusts is checked.
#include "base/limits.h"
#include "common.h"
#include "data/column_counts.h"

namespace bocage {
namespace {

NumberType number_type(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const auto is = [&](char kind, py::ssize_t size) {
    return dtype.kind() == kind && dtype.itemsize() == size;
  };
  if (dtype.byteorder() != '>') {
    if (is('f', 8)) return NumberType::f64;
    if (is('f', 4)) return NumberType::f32;
    if (is('i', 8)) return NumberType::i64;
    if (is('i', 4)) return NumberType::i32;
    if (is('i', 2)) return NumberType::i16;
    if (is('i', 1)) return NumberType::i8;
    if (is('u', 4)) return NumberType::u32;
    if (is('u', 2)) return NumberType::u16;
    if (is('u', 1) || is('b', 1)) return NumberType::u8;
  }
  reject("The engine cannot read numbers of type ", std::string(py::str(py::handle(dtype))), ".");
}

PyTable empty_table(size_t rows, size_t features) {
  if (rows > kMaxRows) reject("X has ", rows, " rows, past the limit of ", kMaxRows, ".");
  if (features > kMaxFeatures) {
    reject("X has ", features, " features, past the limit of ", kMaxFeatures, ".");
  }
  PyTable table;
  table.rows = rows;
  table.features = features;
  return table;
}

Column column_of(const py::array& array, size_t rows) {
  if (array.ndim() != 1 || size_t(array.size()) != rows) {
    reject("Expected a one-dimensional array of ", rows, " numbers.");
  }
  return {array.data(), array.strides(0), number_type(array)};
}

PyTable from_array(const py::array& array) {
  if (array.ndim() != 2) reject("X must have 2 dimensions, not ", array.ndim(), ".");
  PyTable table = empty_table(array.shape(0), array.shape(1));
  Column column{array.data(), array.strides(0), number_type(array)};
  const py::ssize_t step = array.strides(1);
  table.columns.reserve(table.features);
  for (size_t feature = 0; feature < table.features; ++feature) {
    column.data = static_cast<const char*>(array.data()) + step * py::ssize_t(feature);
    table.columns.push_back(column);
  }
  table.owners = {array};
  return table;
}

PyTable from_columns(const std::vector<py::array>& columns, size_t rows) {
  PyTable table = empty_table(rows, columns.size());
  for (const py::array& column : columns) table.columns.push_back(column_of(column, rows));
  table.owners.assign(columns.begin(), columns.end());
  return table;
}

void check_structure(const SparseRows& sparse, size_t features) {
  if (sparse.starts.front() != 0 || sparse.starts.back() > i64(sparse.features.size()) ||
      !std::is_sorted(sparse.starts.begin(), sparse.starts.end())) {
    reject("The sparse matrix is damaged: indptr must ascend from 0 to its number of entries.");
  }
  for (size_t row = 0; row + 1 < sparse.starts.size(); ++row) {
    const Range entries = sparse.entries(row);
    i32 previous = -1;
    for (const i32 feature : sparse.features.subspan(entries.begin, entries.size())) {
      if (feature <= previous || size_t(feature) >= features) {
        reject("The sparse matrix is damaged: row ", row, " has an entry in column ", feature,
               ", which is out of range or out of order.");
      }
      previous = feature;
    }
  }
}

PyTable from_csr(const Array<i64>& indptr, const Array<i32>& indices, const py::array& data,
                 size_t features, bool absent_is_missing) {
  if (indptr.size() == 0) reject("The sparse matrix is damaged: indptr is empty.");
  PyTable table = empty_table(indptr.size() - 1, features);
  table.sparse = {span_of(indptr), span_of(indices), column_of(data, indices.size()),
                  absent_is_missing};
  check_structure(table.sparse, features);
  table.owners = {indptr, indices, data};
  return table;
}

Array<double> to_array(const PyTable& table) {
  Array<double> cells({table.rows, table.features});
  double* cell = cells.mutable_data();
  for (size_t row = 0; row < table.rows; ++row) {
    for (size_t feature = 0; feature < table.features; ++feature) *cell++ = table.at(row, feature);
  }
  return cells;
}

std::span<const u32> checked_positions(const Array<u32>& array, size_t end) {
  const auto positions = span_of(array);
  if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end() ||
      (!positions.empty() && positions.back() >= end)) {
    reject("Expected positions that ascend, below ", end, ".");
  }
  return positions;
}

Array<double> cells_at(const PyTable& table, const Array<u32>& rows,
                       const std::vector<u32>& features) {
  for (const u32 feature : features) {
    if (feature >= table.features) reject("There is no feature ", feature, ".");
  }
  Array<double> cells({size_t(rows.size()), features.size()});
  double* cell = cells.mutable_data();
  for (const u32 row : checked_positions(rows, table.rows)) {
    for (const u32 feature : features) *cell++ = table.at(row, feature);
  }
  return cells;
}

Array<double> columns_at(const PyTable& table, const Array<u32>& positions) {
  const auto rows = checked_positions(positions, table.rows);
  Array<double> cells({table.features, rows.size()});
  const Planes<double> columns{cells.mutable_data(), rows.size()};
  for (size_t feature = 0; feature < table.columns.size(); ++feature) {
    table.columns[feature].read(rows, columns[feature]);
  }
  if (!table.is_sparse()) return cells;
  std::fill_n(columns.data, cells.size(), table.sparse.absent());
  for (size_t i = 0; i < rows.size(); ++i) {
    const Range entries = table.sparse.entries(rows[i]);
    for (size_t k = entries.begin; k < entries.end; ++k) {
      columns[table.sparse.features[k]][i] = table.sparse.values[k];
    }
  }
  return cells;
}

Array<double> census(const PyTable& table, const Array<u32>& positions, int threads) {
  const auto features = checked_positions(positions, table.features);
  Array<double> results({size_t{3}, features.size()});
  const Planes<double> found{results.mutable_data(), features.size()};
  run_engine(threads, [&] {
    size_t place = 0;
    for (Census each : column_censuses(table, features)) {
      if (each.missing + each.nonzero < i64(table.rows)) each.add({.lowest = 0, .highest = 0});
      found[0][place] = double(each.missing);
      found[1][place] = each.lowest;
      found[2][place++] = each.highest;
    }
  });
  return results;
}

Array<i64> rows_below(const PyTable& table, const Array<u32>& positions, const Array<double>& edges,
                      int threads) {
  const auto features = checked_positions(positions, table.features);
  if (edges.ndim() != 2 || size_t(edges.shape(0)) != features.size()) {
    reject("Expected a row of edges for each feature.");
  }
  const size_t width = edges.shape(1);
  Array<i64> counts({features.size(), width});
  i64* out = counts.mutable_data();
  std::fill_n(out, counts.size(), 0);
  run_engine(threads, [&] { count_below(table, features, {edges.data(), width}, {out, width}); });
  return counts;
}

std::vector<Array<i64>> rows_by_level(const PyTable& table, const Array<u32>& positions,
                                      const Array<u32>& levels, int threads) {
  const auto features = checked_positions(positions, table.features);
  if (levels.size() != positions.size()) reject("Expected a number of levels for each feature.");
  std::vector<std::vector<i64>> counts;
  run_engine(threads, [&] { counts = count_levels(table, features, span_of(levels)); });
  std::vector<Array<i64>> arrays;
  for (const auto& each : counts) arrays.emplace_back(py::ssize_t(each.size()), each.data());
  return arrays;
}

}  // namespace

void bind_table(py::module_& module) {
  py::class_<PyTable>(module, "Table")
      .def_static("from_array", &from_array, "array"_a)
      .def_static("from_columns", &from_columns, "columns"_a, "rows"_a)
      .def_static("from_csr", &from_csr, "indptr"_a, "indices"_a, "data"_a, "features"_a,
                  "absent_is_missing"_a = false)
      .def_readonly("rows", &PyTable::rows)
      .def_readonly("features", &PyTable::features)
      .def_property_readonly("is_sparse", [](const PyTable& table) { return table.is_sparse(); })
      .def("columns_at", &columns_at, "rows"_a, "Some rows' numbers, as [feature][row].")
      .def("census", &census, "features"_a, "threads"_a,
           "Three rows: the features' missing values, their lowest values and their highest.")
      .def("rows_below", &rows_below, "features"_a, "edges"_a, "threads"_a)
      .def("rows_by_level", &rows_by_level, "features"_a, "levels"_a, "threads"_a)
      .def("cells_at", &cells_at, "rows"_a, "features"_a, "Some numbers, as [row][feature].")
      .def("to_array", &to_array, "A dense copy of the numbers that the engine sees.");
}

}  // namespace bocage
