// Tables over numpy's memory. Nothing is copied, and everything that the engine trusts is checked.
#include "base/limits.h"
#include "common.h"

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
      .def("to_array", &to_array, "A dense copy of the numbers that the engine sees.");
}

}  // namespace bocage
