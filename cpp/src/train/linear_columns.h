// A table's features as coordinate descent reads them: column by column, with missing values as 0.
#pragma once

#include "base/isa.h"
#include "base/table.h"
#include "comm/collective.h"

namespace bocage {

struct LinearColumn {
  std::vector<double> values;  // less `centre`
  std::vector<u32> rows;       // of the values, if most rows are 0 and left out; otherwise empty
  double centre = 0;
  double spread = 1;   // the variance over the mean square
  double typical = 0;  // the size of a value that is not 0; 0 if the column has nothing to teach
};

/// The same numbers whether `table` is dense or sparse. Rejects infinite values.
std::vector<LinearColumn> read_linear_columns(const Table& table, Collective& row_ranks);

/// One output's quadratic model: a row's gradient is now gradients[row] + hessians[row] *
/// moved[row].
struct QuadraticRows {
  const double* gradients;
  const double* hessians;
  double* moved;
};

/// Writes gradient * x, hessian * x^2 and hessian * x, for a run of a column's values x.
BOCAGE_KERNEL(void, coordinate_terms,
              (const LinearColumn& column, Range run, QuadraticRows rows, Planes<double> terms));

/// Adds step * value to `moved`, for a run of a column's values.
BOCAGE_KERNEL(void, move_along,
              (const LinearColumn& column, Range run, double step, double* moved));

}  // namespace bocage
