// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include "base/types.h"

namespace bocage {

struct QuadraturePoint {
  double at;  // strictly between 0 and 1
  double weight;
};

/// Integrates every polynomial of degree below 2 * points exactly.
std::vector<QuadraturePoint> gauss_legendre(size_t points);

}  // namespace bocage
