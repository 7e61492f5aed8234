#include "data/bin_loads.h"

namespace bocage {
namespace {

/// A value that fills less of a bin than this is fine, and the others are coarse.
constexpr double kFineLoad = 1.0 / 16;
/// The most of a bin that a coarse value gives up, and the most that this adds to the load of a
/// tail. Both were chosen to stay level with LightGBM on targets that follow either part.
constexpr double kMostOffered = 1.0 / 6;
constexpr double kMostTailGrowth = 1;

}  // namespace

LightBins light_bins(const DistinctValues& column, size_t bins, i64 min_bin_rows) {
  const i64 even = column.rows() / i64(bins);
  i64 rows = column.rows();
  for (size_t i = 0; i < column.size(); ++i) {
    const bool is_heavy = column.rows_at(i) > even;
    bins -= is_heavy;
    rows -= is_heavy ? column.rows_at(i) : 0;
  }
  return {bins, std::max(double(rows) / double(bins), double(min_bin_rows))};
}

i64 most_fine_rows(double bin_rows) { return std::max<i64>(i64(bin_rows * kFineLoad), 1); }

/// An OR vectorises where a maximum does not.
i64 bound_on_rows(const DistinctValues& column) {
  i64 bound = 0;
  for (size_t i = 0; i < column.size(); ++i) bound |= column.rows_at(i);
  return bound;
}

std::vector<double> running_loads(const DistinctValues& column, double bin_rows) {
  const double per_row = 1 / bin_rows;
  const i64 most_fine = most_fine_rows(bin_rows);
  const auto offer = [](double load) {
    return load < 1 ? std::min(load * load / 3, kMostOffered) : 0;
  };
  double offered = 0, moment = 0;
  for (size_t i = 0; i < column.size(); ++i) {
    if (column.rows_at(i) <= most_fine) continue;
    const double own = offer(double(column.rows_at(i)) * per_row);
    offered += own;
    moment += own * double(i);
  }
  const size_t tail = offered > 0 ? size_t(moment / offered) : column.size();
  const auto is_in_tail = [&](size_t i) { return i >= tail && column.rows_at(i) <= most_fine; };
  double tail_load = 0;
  for (size_t i = tail; i < column.size(); ++i) {
    if (is_in_tail(i)) tail_load += double(column.rows_at(i)) * per_row;
  }
  const double moved = std::min(offered, kMostTailGrowth * tail_load);
  const double growth = moved > 0 ? moved / tail_load : 0, taken = moved > 0 ? moved / offered : 0;

  std::vector<double> totals(column.size() + 1);
  double total = 0;
  for (size_t i = 0; i < column.size(); ++i) {
    double load = double(column.rows_at(i)) * per_row;
    if (is_in_tail(i)) load += growth * load;
    if (column.rows_at(i) > most_fine) load -= taken * offer(load);
    totals[i + 1] = total += std::min(load, 1.0);
  }
  return totals;
}

}  // namespace bocage
