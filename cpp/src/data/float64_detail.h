// Whether a column loses anything real when it is rounded to float32.
#pragma once

#include "base/types.h"

namespace bocage {

/// False if the values that round alike differ only by chance or by rounding error, as among a
/// million normal draws or in sin(x) and sin(pi - x). No split should then part them, so that the
/// model can be exported. True for large integers, 1e9 + noise, or values beyond float32's range.
///
/// `values` are distinct and ascending. Each run that rounds alike is judged by itself, so no
/// outlier can hide one.
bool has_float64_detail(std::span<const double> values);

/// The runs of two or more `values` that round to one float32.
std::vector<Range> float32_runs(std::span<const double> values);

/// As above, for a caller that has those runs already.
bool has_float64_detail(std::span<const double> values, std::span<const Range> runs);

}  // namespace bocage
