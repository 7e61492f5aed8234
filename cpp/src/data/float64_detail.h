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

/// The end of the run that starts at `begin` and rounds to one float32.
size_t end_of_float32_run(std::span<const double> values, size_t begin);

}  // namespace bocage
