#include "predict/linear.h"

namespace bocage {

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
          scores[output][i] += linear_term(coefficients[output][table.sparse.features[k]], value);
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
      for (size_t i = 0; i < rows.size(); ++i)
        scores[output][i] += linear_term(coefficient, values[i]);
    }
  }
}

void add_linear_terms(const Ensemble& ensemble, const double* row, double* scores) {
  for (size_t first = 0; first < ensemble.coefficients.size(); first += ensemble.features) {
    double score = *scores;
    for (size_t f = 0; f < ensemble.features; ++f)
      score += linear_term(ensemble.coefficients[first + f], row[f]);
    *scores++ = score;
  }
}

}  // namespace bocage
