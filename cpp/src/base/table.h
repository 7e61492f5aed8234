// A read-only view of the caller's features, in the caller's own memory and number types.
//
// NaN is a missing value. A categorical column holds codes from 0, and a negative code is missing
// too. An absent sparse entry is 0, unless the table says that it is missing.
#pragma once

#include <cstring>

#include "base/types.h"

namespace bocage {

enum class NumberType { f32, f64, i8, i16, i32, i64, u8, u16, u32 };

/// Calls `visit` with a zero of the C++ type that `type` names.
template <class Visitor>
decltype(auto) visit_type(NumberType type, const Visitor& visit) {
  // clang-format off
  switch (type) {
    case NumberType::f32: return visit(float{});
    case NumberType::i8: return visit(i8{});
    case NumberType::i16: return visit(i16{});
    case NumberType::i32: return visit(i32{});
    case NumberType::i64: return visit(i64{});
    case NumberType::u8: return visit(u8{});
    case NumberType::u16: return visit(u16{});
    case NumberType::u32: return visit(u32{});
    default: return visit(double{});
  }
  // clang-format on
}

/// Numbers of one type, a fixed number of bytes apart, at any alignment.
struct Column {
  const void* data = nullptr;
  std::ptrdiff_t stride = 0;
  NumberType type = NumberType::f64;

  template <class Stored>
  Stored stored(size_t row) const {
    Stored value;
    std::memcpy(&value, static_cast<const char*>(data) + stride * std::ptrdiff_t(row),
                sizeof value);
    return value;
  }

  double operator[](size_t row) const {
    return visit_type(type, [&](auto zero) { return double(stored<decltype(zero)>(row)); });
  }

  /// Whether float32 holds every value of this type.
  bool fits_float() const {
    return visit_type(type, [&](auto zero) { return sizeof zero <= 2 || type == NumberType::f32; });
  }

  /// Copies a run of rows, or the listed rows, as float (see `fits_float`) or double.
  template <class Real>
  void read(Range rows, Real* values) const;
  template <class Real>
  void read(std::span<const u32> rows, Real* values) const;
};

/// Compressed sparse rows. Within a row the features ascend and none repeats.
struct SparseRows {
  std::span<const i64> starts;  // rows + 1 positions in `features` and `values`
  std::span<const i32> features;
  Column values;
  /// Read by boosters' training. At prediction the model decides, with `absent_is_missing`.
  bool absent_is_missing = false;

  double absent() const { return absent_is_missing ? kMissing : 0; }

  Range entries(size_t row) const { return {size_t(starts[row]), size_t(starts[row + 1])}; }

  /// The row's entries whose feature is in `wanted`.
  Range entries(size_t row, Range wanted) const {
    const i32 *first = features.data(), *last = first + starts[row + 1];
    const i32* begin = std::lower_bound(first + starts[row], last, i32(wanted.begin));
    return {size_t(begin - first), size_t(std::lower_bound(begin, last, i32(wanted.end)) - first)};
  }
};

struct Table {
  size_t rows = 0;
  size_t features = 0;
  std::vector<Column> columns;  // of a dense table
  SparseRows sparse;

  bool is_sparse() const { return !sparse.starts.empty(); }

  /// One cell. Loops over many rows should use `Column::read`.
  double at(size_t row, size_t feature) const;

  /// A view of row-major doubles.
  static Table of_rows(std::span<const double> cells, size_t features);
};

}  // namespace bocage
