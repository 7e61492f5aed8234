// What one boosted tree is fitted to.
#pragma once

#include "comm/collective.h"

namespace bocage {

/// One number for each of this rank's rows, stored as float: the number is values[row] * unit.
struct RowValues {
  const float* values = nullptr;  // padded like a Buffer
  double unit = 1;                // a power of two
  float largest = 0;              // no |values[row]| on any rank is larger
};

/// How light the lightest rows are. Rounding to a few bits would hide those of `extreme` weights.
enum class WeightSpread { even, varied, extreme };

struct RowGradients {
  size_t rows = 0;
  RowPlace place;
  RowValues gradients;
  RowValues hessians;
  std::span<const u8> sampled;  // 1 for the rows that take part; empty if all do
  u64 key = 0;                  // for the tree's random draws
  WeightSpread weights = WeightSpread::even;
};

}  // namespace bocage
