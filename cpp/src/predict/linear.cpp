#include "predict/linear.h"

namespace bocage {
namespace {

/// A feature that the model ignores stays ignored when its value is infinite.
double term(double coefficient, double value) {
  return value == value && coefficient != 0 ? coefficient * value : 0;
}

}  // namespace

void add_linear_terms(const Ensemble& ensemble, const Table& table, Range rows,
                      Planes<double> scores) {
  if (ensemble.coefficients.empty()) return;
  const Planes<const double> coefficients{ensemble.coefficients.data(), ensemble.features};
  if (table.is_sparse()) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const Range entries = table.sparse.entries(rows.begin + i);
      for (size_t k = entries.begin; k < entries.end; ++k) {
        const double value = table.sparse.values[k];
        for (size_t output = 0; output < ensemble.outputs(); ++output) {
          scores[output][i] += term(coefficients[output][table.sparse.features[k]], value);
        }
      }
    }
    return;
  }
  std::vector<double> values(rows.size());
  for (size_t feature = 0; feature < ensemble.features; ++feature) {
    table.columns[feature].read(rows, values.data());
    for (size_t output = 0; output < ensemble.outputs(); ++output) {
      const double coefficient = coefficients[output][feature];
      for (size_t i = 0; i < rows.size(); ++i) scores[output][i] += term(coefficient, values[i]);
    }
  }
}

}  // namespace bocage
