// The mean of the trees' sum when only some features are known. As for SHAP values, every other
// split sends a point both ways, in the shares of the training cover.
#pragma once

#include "model/ensemble.h"

namespace bocage {

/// `points` is [point][index in `features`]. Returns [point][output], without the base scores.
std::vector<double> partial_dependence(const Ensemble& ensemble, std::span<const u32> features,
                                       std::span<const double> points);

}  // namespace bocage
