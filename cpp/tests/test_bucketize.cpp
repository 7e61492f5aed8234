#include <doctest/doctest.h>

#include "base/bucketize.h"
#include "base/random.h"
#include "base/read_columns.h"

using namespace bocage;

namespace {

template <class Real, class Bin, class Search>
void check_against_lower_bound(const Search& search, const std::vector<double>& cuts) {
  std::vector<Real> values = {Real(kMissing), Real(kInfinity), Real(-kInfinity), 0, Real(-0.0)};
  for (const double cut : cuts) {
    const Real near = Real(cut), far = Real(kInfinity);
    values.insert(values.end(), {near, std::nextafter(near, far), std::nextafter(near, -far)});
  }
  const u32 missing = u32(cuts.size() + 1);
  std::vector<Bin> expected, found(values.size());
  for (const double value : values) {
    const auto below = std::lower_bound(cuts.begin(), cuts.end(), value) - cuts.begin();
    expected.push_back(Bin(value == value ? u32(below) : missing));
  }
  search(CutSearch(cuts, missing), values, found.data());
  CHECK(found == expected);
}

std::vector<double> awkward_cuts(size_t count) {
  std::vector<double> cuts = {0, -1e300, 1e300, 1e-60, 1.7e9 + 0.5, 1.7e9 + 1.5, -kInfinity};
  RandomStream random(count);
  while (cuts.size() < count) cuts.push_back(random.uniform() - 0.5);
  cuts.resize(count);
  std::sort(cuts.begin(), cuts.end());
  return cuts;
}

template <class Real, class Read>
void check_columns(const Read& read, size_t features, Range rows, std::vector<u32> wanted) {
  std::vector<Real> cells(rows.end * features), found(wanted.size() * rows.size()), expected;
  for (size_t k = 0; k < cells.size(); ++k) cells[k] = Real(k);
  Table table{rows.end, features, {}, {}};
  for (size_t feature = 0; feature < features; ++feature) {
    table.columns.push_back({cells.data() + feature, std::ptrdiff_t(features * sizeof(Real)),
                             sizeof(Real) == 4 ? NumberType::f32 : NumberType::f64});
  }
  for (const u32 feature : wanted) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      expected.push_back(cells[row * features + feature]);
    }
  }
  read(table, rows, wanted, {found.data(), rows.size()});
  CHECK(found == expected);
}

}  // namespace

TEST_CASE("a value's bin is the number of cuts below it") {
  for (const size_t count : {0, 1, 2, 3, 7, 8, 20, 40, 100, 127, 128, 254}) {
    check_against_lower_bound<float, u8>(floats_to_bytes, awkward_cuts(count));
    check_against_lower_bound<double, u8>(doubles_to_bytes, awkward_cuts(count));
  }
  for (const size_t count : {5, 255, 256, 1000, 1500, 4000, 65'534}) {
    check_against_lower_bound<double, u16>(doubles_to_words, awkward_cuts(count));
  }
}

TEST_CASE("any block of a row-major table is read column by column") {
  for (const Range rows : {Range{0, 1}, Range{3, 19}, Range{5, 106}}) {
    for (const std::vector<u32>& wanted :
         {std::vector<u32>{0, 1, 2, 3, 4, 5, 6}, {1, 1, 3, 6, 6}}) {
      check_columns<float>(read_float_columns, 7, rows, wanted);
      check_columns<double>(read_double_columns, 7, rows, wanted);
    }
    check_columns<float>(read_float_columns, 3, rows, {0, 2});
  }
}
