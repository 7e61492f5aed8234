#include "sample/draws.h"

#include "base/random.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Uniform on [0, 1).
inline float uniform(u64 key, u32 global_row) {
  return float(i32(row_hash(key, global_row) >> 8)) * 0x1p-24f;
}

template <class Term>
void add_terms(std::span<const ImportanceTerm> terms, Range rows, float* __restrict importance,
               const Term& term_of) {
  std::fill(importance + rows.begin, importance + rows.end, 0.0f);
  for (const ImportanceTerm term : terms) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      importance[row] += term_of(term.gradients[row] * term.gradient_factor,
                                 term.hessians[row] * term.hessian_factor);
    }
  }
}

}  // namespace

void draw_uniform(const Draw& draw, double chance, u8* sampled) {
  const auto [key, rank_start, rows] = draw;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    sampled[row] = uniform(key, rank_start + u32(row)) < float(chance);
  }
}

void draw_by_sign(const Draw& draw, const double* __restrict targets, double positive, double other,
                  u8* __restrict sampled) {
  const auto [key, rank_start, rows] = draw;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    sampled[row] = uniform(key, rank_start + u32(row)) < float(targets[row] > 0 ? positive : other);
  }
}

void draw_by_grade(const Draw& draw, const float* __restrict chance_of_grade,
                   float* __restrict importance, u8* __restrict sampled) {
  const auto [key, rank_start, rows] = draw;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    importance[row] = chance_of_grade[grade_of(importance[row])];
  }
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const float chance = importance[row], weight = 1 / chance;
    const bool is_drawn = uniform(key, rank_start + u32(row)) < chance;
    sampled[row] = is_drawn;
    importance[row] = is_drawn ? weight : 0;
  }
}

void product_importance(std::span<const ImportanceTerm> terms, Range rows, float* importance) {
  add_terms(terms, rows, importance, [](float g, float h) { return __builtin_fabsf(g * h); });
}

void length_importance(std::span<const ImportanceTerm> terms, Range rows, float* importance) {
  add_terms(terms, rows, importance, [](float g, float h) { return g * g + h * h; });
  for (size_t row = rows.begin; row < rows.end; ++row) {
    importance[row] = __builtin_sqrtf(importance[row]);
  }
}

BOCAGE_SIMD_END
