// Gradients as integers. Sums of integers are exact, so a sibling found by subtraction cannot
// drift, and no split of the rows between threads or ranks can change a tree.
#pragma once

#include <cmath>

#include "base/types.h"

namespace bocage {

/// Totals over a node's rows, on all ranks. They are exact multiples of the tree's fixed-point
/// steps, so adding and subtracting them never rounds.
struct NodeSums {
  double gradient = 0;
  double hessian = 0;
  i64 rows = 0;
};

/// The same three totals in two words, to be added with one 128-bit instruction.
struct alignas(16) FixedSums {
  i64 gradient = 0;
  i64 hessian_rows = 0;  // hessian << count_bits | rows

  FixedSums operator+(FixedSums other) const {
    return {gradient + other.gradient, hessian_rows + other.hessian_rows};
  }

  FixedSums operator-(FixedSums other) const {
    return {gradient - other.gradient, hessian_rows - other.hessian_rows};
  }

  FixedSums& operator+=(const FixedSums& other) {
    using Pair = i64 __attribute__((vector_size(16), may_alias));
    reinterpret_cast<Pair&>(*this) += reinterpret_cast<const Pair&>(other);
    return *this;
  }

  FixedSums& operator-=(FixedSums other) { return *this = *this - other; }
};

/// Every sum stays below 2^51, where all instruction sets can convert it to a double exactly.
inline constexpr int kSumBits = 51;

/// What the integers of one tree stand for.
struct FixedScale {
  double gradient_step = 1;  // both are powers of two
  double hessian_step = 1;
  int count_bits = 0;  // 0 where rows are not counted

  i64 rows(i64 hessian_rows) const { return hessian_rows & ((i64{1} << count_bits) - 1); }

  i64 rows(FixedSums sums) const { return rows(sums.hessian_rows); }

  NodeSums real(FixedSums sums) const {
    return {double(sums.gradient) * gradient_step,
            double(sums.hessian_rows >> count_bits) * hessian_step, rows(sums)};
  }

  FixedSums fixed(NodeSums sums) const {
    return {i64(sums.gradient / gradient_step),
            i64(sums.hessian / hessian_step) << count_bits | sums.rows};
  }
};

/// The smallest power of two in steps of which `magnitude` is below 2^bits.
inline double step_for(double magnitude, int bits) {
  int exponent = 0;
  std::frexp(magnitude, &exponent);
  return std::ldexp(1.0, exponent - bits);
}

}  // namespace bocage
