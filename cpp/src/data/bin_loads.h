// How much of a bin each of a column's values fills, for data/bin_ends.cpp to share the bins by.
#pragma once

#include "data/distinct_values.h"

namespace bocage {

/// What is left to share once every value with more than an even share of rows has its own bin.
struct LightBins {
  size_t count;
  double rows_each;
};

LightBins light_bins(const DistinctValues& column, size_t bins, i64 min_bin_rows);

/// A value with up to this many rows is fine, and the others are coarse.
i64 most_fine_rows(double bin_rows);

/// No value has more rows than this.
i64 bound_on_rows(const DistinctValues& column);

/// The running total of the values' loads. A load is the part of a bin that a value fills.
///
/// Coarse values, of which a bin holds only a few, give up a little to the fine values above them,
/// as they do in LightGBM. Those are usually a long tail, which would get very wide bins.
std::vector<double> running_loads(const DistinctValues& column, double bin_rows);

}  // namespace bocage
