#include "explain/quadrature.h"

#include <numbers>
#include <utility>

namespace bocage {
namespace {

constexpr int kNewtonSteps = 6;

struct ValueAndSlope {
  double value;
  double slope;
};

ValueAndSlope legendre(size_t degree, double x) {
  double before = 1, value = x;
  for (size_t n = 2; n <= degree; ++n) {
    const double k = double(n);
    before = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * before) / k);
  }
  return {value, double(degree) * (before - x * value) / (1 - x * x)};
}

/// For angles up to pi, by Taylor's series: the C library's bits vary with the processor.
double cosine(double angle) {
  double sum = 1;
  for (int k = 30; k > 0; k -= 2) sum = 1 - sum * angle * angle / (k * (k - 1));
  return sum;
}

}  // namespace

std::vector<QuadraturePoint> gauss_legendre(size_t points) {
  std::vector<QuadraturePoint> rule;
  for (size_t k = 0; k < points; ++k) {
    double root = cosine(std::numbers::pi * (double(k) + 0.75) / (double(points) + 0.5));
    for (int step = 0; step < kNewtonSteps; ++step) {
      const auto [value, slope] = legendre(points, root);
      root -= value / slope;
    }
    const double slope = legendre(points, root).slope;
    rule.push_back({(1 - root) / 2, 1 / ((1 - root * root) * slope * slope)});
  }
  return rule;
}

}  // namespace bocage
