#include "model/thresholds.h"

#include <cfloat>

#include "base/bucketize.h"
#include "base/ordering.h"

namespace bocage {
namespace {

// A forest calls these for every node, and they cost a fraction of std::nextafter.
double next_double(double value) { return from_ordered_bits(ordered_bits(value + 0.0) + 1); }

float next_float(float value) {
  return std::bit_cast<float>(std::bit_cast<u32>(value + 0.0f) + (value < 0 ? ~0u : 1u));
}

/// The last double that rounds to `bound`, which is not +infinity.
double edge_of(float bound) {
  // Rounding treats an infinity as the power of two after the largest float.
  const auto widen = [](float value) { return std::clamp<double>(value, -0x1p128, 0x1p128); };
  const double halfway = (widen(bound) + widen(next_float(bound))) / 2;
  return float(halfway) == bound ? halfway : -next_double(-halfway);
}

}  // namespace

bool is_float32_edge(double threshold) {
  return threshold == kInfinity || !same_float32(threshold, next_double(threshold));
}

double threshold_near(double wanted, double below, double above) {
  if (same_float32(below, above)) return below <= wanted && wanted < above ? wanted : below;
  return edge_of(std::clamp(float_at_most(wanted), float(below), -next_float(-float(above))));
}

double threshold_between(double below, double above, bool fits_float32) {
  if (same_float32(below, above)) return threshold_near(below / 2 + above / 2, below, above);
  // The midpoint of the rounded values, so that new values go the way they do in scikit-learn.
  const auto rounded = [](double value) -> double {
    return std::clamp(float(value), -FLT_MAX, FLT_MAX);
  };
  const double middle = (rounded(below) + rounded(above)) / 2;
  return fits_float32 && below < middle && middle < above ? middle
                                                          : threshold_near(middle, below, above);
}

bool all_fit_float32(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double x) { return float(x) == x; });
}

}  // namespace bocage
