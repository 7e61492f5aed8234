// What is known about the rows of one data set besides their features.
#pragma once

#include <string>
#include <string_view>

#include "base/parallel.h"
#include "comm/collective.h"

namespace bocage {

/// Raw scores of one data set: [output][row].
using RawScores = Planes<const double>;

/// Views of this rank's rows. Every weight is positive, and every number is finite except
/// the upper bound of a censored time.
struct Targets {
  size_t rows = 0;
  size_t columns = 1;
  Planes<const double> y;                 // [column][row]; a class is its index from 0
  std::span<const double> weights;        // empty when they are all 1
  std::span<const double> given_weights;  // before they were scaled, for use as exposures
  Planes<const double> offsets;           // [output][row], added to the raw score; null if none
  size_t offset_columns = 0;              // checked against the outputs, unless it is 0
  std::span<const i64> query_starts;      // for ranking: queries + 1 rising row positions
  bool are_times = false;                 // the columns are bounds on one target; see event_times.h

  // For error messages: what the user calls these targets, and each row, if rows were dropped or
  // reordered on the way here.
  std::string name = "y";
  std::span<const i64> row_numbers;

  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }

  double exposure(size_t row) const {
    return given_weights.empty() ? weight(row) : given_weights[row];
  }

  /// An output has a column of its own, or shares the only one.
  const double* column_for(size_t output) const { return y[columns > 1 ? output : 0]; }

  double offset(size_t output, size_t row) const {
    return offsets.data == nullptr ? 0 : offsets[output][row];
  }

  size_t queries() const { return query_starts.empty() ? 0 : query_starts.size() - 1; }

  Range query(size_t index) const {
    return {size_t(query_starts[index]), size_t(query_starts[index + 1])};
  }
};

/// The same rows of every plane, from `row` on.
template <class T>
Planes<T> from_row(Planes<T> planes, size_t row) {
  return {planes.data + row, planes.stride};
}

double total_weight(const Targets& targets, Collective& ranks);

/// Throws the first rank's complaint on every rank. A rank with none passes an empty string.
void reject_together(Collective& ranks, const std::string& complaint);

/// Describes the value that `allowed` refuses in the user's earliest row: "row 7 is -1". Empty if
/// there is none. `values` has `columns` planes.
std::string find_refused(const Targets& targets, Planes<const double> values, size_t columns,
                         FunctionRef<bool(double)> allowed);

/// The targets that a loss or a metric can take.
enum class Domain { any, not_negative, positive, probability, binary, above_minus_one };

/// `user` is who needs it, such as "The poisson loss". Every rank throws if one has a bad row.
void require_domain(const Targets& targets, Domain domain, std::string_view user,
                    Collective& ranks);

void require_one_column(const Targets& targets, std::string_view user);

/// Requires one column of whole numbers below `classes`.
void require_classes(const Targets& targets, size_t classes, std::string_view user,
                     Collective& ranks);

/// Requires one column, grouped into queries.
void require_queries(const Targets& targets, std::string_view user, Collective& ranks);

/// Requires offsets, if there are any, for exactly this many outputs.
void require_offsets(const Targets& targets, size_t outputs, Collective& ranks);

}  // namespace bocage
