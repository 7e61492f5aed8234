// A table's rows, as a model reads them.
#pragma once

#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// What an absent sparse entry stands for.
inline double absent_value(const Ensemble& ensemble) {
  return ensemble.absent_is_missing ? kMissing : 0;
}

/// Lays out one row at a time as plain doubles. A sparse row costs only its entries.
class RowReader {
 public:
  RowReader(const Table& table, double absent)
      : table_(table), absent_(absent), values_(table.features, absent) {}

  /// Valid until the next call.
  const double* read(size_t row) {
    if (!table_.is_sparse()) {
      for (size_t f = 0; f < values_.size(); ++f) values_[f] = table_.columns[f][row];
      return values_.data();
    }
    const SparseRows& sparse = table_.sparse;
    for (size_t k = held_.begin; k < held_.end; ++k) values_[sparse.features[k]] = absent_;
    held_ = sparse.entries(row);
    for (size_t k = held_.begin; k < held_.end; ++k) values_[sparse.features[k]] = sparse.values[k];
    return values_.data();
  }

 private:
  const Table& table_;
  double absent_;
  std::vector<double> values_;
  Range held_;
};

}  // namespace bocage
