// Which way a block of rows goes at a split. For *.simd.cpp files only.
#pragma once

#include "base/simd.h"
#include "model/tree.h"

BOCAGE_SIMD_BEGIN

/// Writes 0 for left and 1 for right. `values` fill whole vectors. `in_set` has a zero for each
/// category code and one more, before and after; it is empty if the codes are too large for that.
inline void find_sides(const Tree& tree, size_t node, std::span<const double> values,
                       std::span<u8> in_set, i64* sides) {
  const i64 missing_side = !(tree.flags[node] & kMissingLeft);
  if (!(tree.flags[node] & kCategorical)) {
    const double threshold = tree.threshold[node];
    for (size_t i = 0; i < values.size(); i += kLanes<double>) {
      const Vector<double> value = load(&values[i]);
      const Vector<i64> right = missing_side ? ~(value <= threshold) : value > threshold;
      store(sides + i, right & 1);
    }
  } else if (in_set.empty()) {
    for (size_t i = 0; i < values.size(); ++i) sides[i] = !tree.goes_left(node, values[i]);
  } else {
    const auto set = tree.category_set(node);
    const double last_code = double(in_set.size() - 1);
    for (const i32 code : set) in_set[code] = 1;
    for (size_t i = 0; i < values.size(); ++i) {
      const bool known = values[i] >= 0;
      const i64 side = 1 - in_set[i32(known ? std::min(values[i], last_code) : 0)];
      sides[i] = known ? side : missing_side;
    }
    for (const i32 code : set) in_set[code] = 0;
  }
}

BOCAGE_SIMD_END
