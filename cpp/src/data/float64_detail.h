// Whether a column loses anything real when it is rounded to float32.
#pragma once

#include "base/types.h"

namespace bocage {

/// LightGBM reads every value up to this size as zero.
constexpr float kZeroBand = 1e-35f;

/// False if the values that round alike differ only by chance or by rounding error, as among a
/// million normal draws or in sin(x) and sin(pi - x), or only where a decay or a sigmoid nears its
/// limit. No split should then part them, so that the model can be exported. True for large
/// integers, 1e9 + noise, or values beyond float32's range.
///
/// `values` are distinct and ascending. Each run that rounds alike is judged by itself, and against
/// the bulk of the column, so no outlier can hide one.
bool has_float64_detail(std::span<const double> values);

/// The `values` that round to a float32 of at most this size.
Range values_within(std::span<const double> values, float size);

/// Whether the values within `kZeroBand` are only what underflows in a column of larger ones.
bool fades_to_zero(std::span<const double> values);

/// The runs of two or more `values` that round to one float32.
std::vector<Range> float32_runs(std::span<const double> values);

/// As above, for a caller that has those runs already.
bool has_float64_detail(std::span<const double> values, std::span<const Range> runs);

}  // namespace bocage
