// The row loops of sampling.
#pragma once

#include <bit>

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// Importances, which are not negative, are graded by their exponent and first four bits. Counts of
/// grades merge exactly across threads and ranks, as a sorted list would not.
inline constexpr size_t kGrades = 4096;
inline constexpr int kGradeShift = 19;

inline u32 grade_of(float importance) { return std::bit_cast<u32>(importance) >> kGradeShift; }

/// No importance in the grade is larger.
inline float top_of_grade(size_t grade) {
  return std::bit_cast<float>(u32(((grade + 1) << kGradeShift) - 1));
}

struct Draw {
  u64 key = 0;
  u32 rank_start = 0;  // the global position of row 0
  Range rows;
};

BOCAGE_KERNEL(void, draw_uniform, (const Draw& draw, double chance, u8* sampled));

/// With one chance where the target is above 0, and another elsewhere.
BOCAGE_KERNEL(void, draw_by_sign,
              (const Draw& draw, const double* targets, double positive, double other,
               u8* sampled));

/// Replaces each row's importance by its weight in the sample.
BOCAGE_KERNEL(void, draw_by_grade,
              (const Draw& draw, const float* chance_of_grade, float* importance, u8* sampled));

/// One output's gradients and hessians, and the factors that bring them near 1.
struct ImportanceTerm {
  const float* gradients;
  const float* hessians;
  float gradient_factor;
  float hessian_factor;
};

/// GOSS: the sum over outputs of |g h|.
BOCAGE_KERNEL(void, product_importance,
              (std::span<const ImportanceTerm> terms, Range rows, float* importance));

/// Minimal-variance sampling: the length of the vector of all g and h.
BOCAGE_KERNEL(void, length_importance,
              (std::span<const ImportanceTerm> terms, Range rows, float* importance));

}  // namespace bocage
