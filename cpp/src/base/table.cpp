#include "base/table.h"

namespace bocage {

template <class Real>
void Column::read(Range rows, Real* values) const {
  visit_type(type, [&](auto zero) {
    using Stored = decltype(zero);
    // With the stride known at compile time, the contiguous loop vectorises.
    const auto copy = [&](Column from) {
      for (size_t i = 0; i < rows.size(); ++i)
        values[i] = Real(from.stored<Stored>(rows.begin + i));
    };
    stride == sizeof(Stored) ? copy({data, sizeof(Stored), type}) : copy(*this);
  });
}

template <class Real>
void Column::read(std::span<const u32> rows, Real* values) const {
  visit_type(type, [&, from = *this](auto zero) {
    for (size_t i = 0; i < rows.size(); ++i) values[i] = Real(from.stored<decltype(zero)>(rows[i]));
  });
}

template void Column::read(Range, float*) const;
template void Column::read(Range, double*) const;
template void Column::read(std::span<const u32>, float*) const;
template void Column::read(std::span<const u32>, double*) const;

double Table::at(size_t row, size_t feature) const {
  if (!is_sparse()) return columns[feature][row];
  const Range found = sparse.entries(row, {feature, feature + 1});
  return found.size() > 0 ? sparse.values[found.begin] : sparse.absent();
}

Table Table::of_rows(std::span<const double> cells, size_t features) {
  Table table;
  table.rows = cells.size() / features;
  table.features = features;
  for (size_t feature = 0; feature < features; ++feature) {
    table.columns.push_back(
        {cells.data() + feature, std::ptrdiff_t(features * sizeof(double)), NumberType::f64});
  }
  return table;
}

}  // namespace bocage
