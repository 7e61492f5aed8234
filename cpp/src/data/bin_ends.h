// Which of a column's values share a bin.
#pragma once

#include "data/distinct_values.h"

namespace bocage {

/// Where each bin ends in `column.values`, for at most `max_bins` bins.
///
/// Zero and the two signs never share a bin, unless there are under four. Frequent values, spikes
/// and wide gaps get cuts at their sides, and the other cuts divide the rows evenly.
std::vector<size_t> choose_bin_ends(const DistinctValues& column, size_t max_bins,
                                    i64 min_bin_rows);

/// The same, with an end at each of the ascending `forced_cuts` that lies between two values. The
/// stretches between those share the other bins by their rows.
std::vector<size_t> choose_bin_ends(const DistinctValues& column, size_t max_bins, i64 min_bin_rows,
                                    std::span<const double> forced_cuts);

}  // namespace bocage
