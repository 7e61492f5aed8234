#include "stats/gradients.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

// Magnitudes are compared by their bits, which vectorises and puts NaN above everything.

double store_as_floats(std::span<const double> values, double unit, float* floats) {
  const double factor = 1 / unit;
  i64 largest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    floats[i] = float(values[i] * factor);
    const i64 magnitude = std::bit_cast<i64>(values[i]) & std::numeric_limits<i64>::max();
    largest = magnitude > largest ? magnitude : largest;
  }
  return std::bit_cast<double>(largest);
}

float multiply_floats(const float* values, const float* factors, Range rows, float* products) {
  i32 largest = 0;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const float product = values[row] * factors[row];
    products[row] = product;
    const i32 magnitude = std::bit_cast<i32>(product) & std::numeric_limits<i32>::max();
    largest = magnitude > largest ? magnitude : largest;
  }
  return std::bit_cast<float>(largest);
}

BOCAGE_SIMD_END
