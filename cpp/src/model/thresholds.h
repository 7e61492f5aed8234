// Where a threshold goes between two values.
//
// ONNX, XGBoost and scikit-learn round their inputs to float32. An edge is the last double that
// rounds to some float32, so `x <= edge` has the same answer before and after x is rounded. Every
// threshold is an edge, unless it has to part two values that round alike, or rounding changes no
// value of its column.
#pragma once

#include "base/types.h"

namespace bocage {

inline bool same_float32(double a, double b) { return float(a) == float(b); }

/// Whether rounding to float32 leaves every value on its side of `threshold`.
bool is_float32_edge(double threshold);

/// A threshold t with below <= t < above, next to `wanted`. It is an edge if there is one between.
double threshold_near(double wanted, double below, double above);

/// The same, next to their midpoint. If the whole column `fits_float32`, as small integers do, it
/// is the midpoint itself, which is easier to read.
double threshold_between(double below, double above, bool fits_float32 = false);

/// Whether rounding to float32 changes none of `values`.
bool all_fit_float32(std::span<const double> values);

}  // namespace bocage
