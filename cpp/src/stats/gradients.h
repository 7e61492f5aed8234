// One round's gradients and hessians for every output, held as floats.
#pragma once

#include "base/buffer.h"
#include "base/isa.h"
#include "stats/fixed_point.h"
#include "stats/row_gradients.h"

namespace bocage {

/// Floats for each row, with the unit that keeps them in range whatever the target's scale.
struct ScaledFloats {
  explicit ScaledFloats(size_t rows) : values(rows) {}

  RowValues view() const { return {values.data(), unit, largest}; }

  Buffer<float> values;
  double unit = 1;
  float largest = 0;
};

struct Gradients {
  Gradients(size_t outputs, size_t row_count) : rows(row_count) {
    for (size_t output = 0; output < outputs; ++output) {
      gradients.emplace_back(rows);
      hessians.emplace_back(rows);
    }
  }

  size_t rows;
  std::vector<ScaledFloats> gradients;  // by output
  std::vector<ScaledFloats> hessians;
};

/// A power of two by which to divide values up to `largest`; 1 unless they are far from it.
inline double unit_for(double largest) {
  return largest == 0 || (largest > 0x1p-40 && largest < 0x1p40) ? 1 : step_for(largest, 0);
}

/// Writes values / unit as floats. Returns the largest magnitude before dividing, or NaN if any is.
BOCAGE_KERNEL(double, store_as_floats,
              (std::span<const double> values, double unit, float* floats));

/// Writes values * factors and returns the largest magnitude.
BOCAGE_KERNEL(float, multiply_floats,
              (const float* values, const float* factors, Range rows, float* products));

}  // namespace bocage
