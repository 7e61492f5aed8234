#include "train/linear_columns.h"

#include <cmath>

#include "base/errors.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr size_t kSparseBelowOneIn = 4;
constexpr double kLeastSpread = 0.01;

void read_sparse(const Table& table, std::vector<LinearColumn>& columns) {
  for (size_t row = 0; row < table.rows; ++row) {
    const Range entries = table.sparse.entries(row);
    for (size_t entry = entries.begin; entry < entries.end; ++entry) {
      const double value = table.sparse.values[entry];
      if (value == 0 || std::isnan(value)) continue;
      LinearColumn& column = columns[table.sparse.features[entry]];
      column.values.push_back(value);
      column.rows.push_back(u32(row));
    }
    check_interrupt();
  }
}

void read_dense(const Column& source, size_t rows, LinearColumn& column) {
  column.values.resize(rows);
  source.read(Range{0, rows}, column.values.data());
  size_t present = 0;
  for (double& value : column.values) {
    value = std::isnan(value) ? 0 : value;
    present += value != 0;
  }
  if (present * kSparseBelowOneIn >= rows) return;
  std::vector<double> kept;
  for (size_t row = 0; row < rows; ++row) {
    if (column.values[row] == 0) continue;
    kept.push_back(column.values[row]);
    column.rows.push_back(u32(row));
  }
  column.values = std::move(kept);
}

/// A column far from 0, such as a year, is nearly the intercept over again, and descent would take
/// millions of rounds to tell them apart. Centring it leaves the optimum where it is.
void describe(LinearColumn& column, size_t feature, size_t total_rows, Collective& ranks) {
  std::vector<double>& values = column.values;
  const auto sums = sum_rows(ranks, values.size(), 4, [&](Range run, Planes<double> terms) {
    for (size_t i = 0; i < run.size(); ++i) {
      const double value = values[run.begin + i];
      terms[0][i] = value != 0;
      terms[1][i] = value;
      terms[2][i] = std::fabs(value);
      terms[3][i] = value * value;
    }
  });
  const double present = sums[0], sum = sums[1], magnitudes = sums[2], squares = sums[3];
  if (!std::isfinite(squares)) {
    reject("The linear booster cannot use feature ", feature, ", which has an infinite or huge ",
           "value. Replace such values, or use a tree booster.");
  }
  column.typical = present > 0 ? squares / magnitudes : 0;
  const double mean = sum / double(total_rows);
  column.spread = squares > 0 ? 1 - mean * sum / squares : 1;
  if (present < double(total_rows) || column.spread >= kLeastSpread) return;

  const auto mean_of = [&](const auto& term) {
    return sum_rows(ranks, values.size(), [&](size_t i) { return term(values[i]); }) / present;
  };
  // Correcting the mean's rounding makes a constant column exactly 0.
  column.centre = mean + mean_of([&](double value) { return value - mean; });
  for (double& value : values) value -= column.centre;
  column.spread = 1;
  column.typical = std::sqrt(mean_of([](double value) { return value * value; }));
}

}  // namespace

std::vector<LinearColumn> read_linear_columns(const Table& table, Collective& row_ranks) {
  std::vector<LinearColumn> columns(table.features);
  if (table.is_sparse()) {
    read_sparse(table, columns);
  } else {
    parallel_for(table.features, [&](size_t feature, size_t) {
      read_dense(table.columns[feature], table.rows, columns[feature]);
    });
  }
  const size_t total_rows = place_rows(row_ranks, table.rows).total_rows;
  for (size_t feature = 0; feature < table.features; ++feature) {
    describe(columns[feature], feature, total_rows, row_ranks);
  }
  return columns;
}

}  // namespace bocage
