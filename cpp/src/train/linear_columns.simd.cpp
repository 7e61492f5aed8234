#include "train/linear_columns.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Calls visit(index within the run, row, value).
template <class Visit>
inline void each_value(const LinearColumn& column, Range run, Visit visit) {
  const double* values = column.values.data() + run.begin;
  if (column.rows.empty()) {
    for (size_t i = 0; i < run.size(); ++i) visit(i, run.begin + i, values[i]);
  } else {
    const u32* rows = column.rows.data() + run.begin;
    for (size_t i = 0; i < run.size(); ++i) visit(i, rows[i], values[i]);
  }
}

}  // namespace

void coordinate_terms(const LinearColumn& column, Range run, QuadraticRows rows,
                      Planes<double> terms) {
  each_value(column, run, [=](size_t i, size_t row, double value) {
    const double hessian = rows.hessians[row];
    terms[0][i] = (rows.gradients[row] + hessian * rows.moved[row]) * value;
    terms[1][i] = hessian * value * value;
    terms[2][i] = hessian * value;
  });
}

void move_along(const LinearColumn& column, Range run, double step, double* moved) {
  each_value(column, run, [=](size_t, size_t row, double value) { moved[row] += step * value; });
}

BOCAGE_SIMD_END
