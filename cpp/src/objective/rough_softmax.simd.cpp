#include "objective/rough_softmax.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

constexpr size_t kRun = 64;
constexpr size_t kRowsPerLine = 8;

/// e^x for x <= 0, as in base/math.h. It stops falling at 1e-16, where steps should fade anyway.
[[gnu::always_inline]] inline float rough_exp(float x) {
  constexpr float kBias = 0x1.8p23f + 127;
  x = x < -37.f ? -37.f : x;
  const float biased = x * float(1 / math::kLn2) + kBias;
  const float r = x - (biased - kBias) * float(math::kLn2);
  const float r2 = r * r;
  const float series =
      (1 + r) + r2 * ((1.f / 2 + r * (1.f / 6)) + r2 * (1.f / 24 + r * (1.f / 120)));
  return series * std::bit_cast<float>(std::bit_cast<u32>(biased) << 23);
}

/// With a constant `count`, what is known of each row stays in registers from class to class.
[[gnu::always_inline]] inline void differentiate_run(const ClassRows all, size_t begin,
                                                     size_t count, double hessian_factor) {
  const LossRows rows = all.rows;
  alignas(64) double largest[kRun], totals[kRun], weights[kRun];
  std::fill_n(largest, count, -kInfinity);
  std::fill_n(totals, count, 0.0);
  for (size_t k = 0; k < all.classes; ++k) {
    const double* score = rows.scores + k * all.score_stride + begin;
    for (size_t i = 0; i < count; ++i) largest[i] = math::max(score[i], largest[i]);
  }
  for (size_t k = 0; k < all.classes; ++k) {
    const double* __restrict score = rows.scores + k * all.score_stride + begin;
    double* __restrict odds = rows.gradients + k * all.stride + begin;
    // The processor cannot follow as many streams as there are classes.
    for (size_t i = 0; i < count; i += kRowsPerLine) __builtin_prefetch(score + count + i, 0, 2);
    // The total is a double, so that 1 - p keeps its digits for a class that is nearly certain.
    for (size_t i = 0; i < count; ++i) {
      totals[i] += odds[i] = rough_exp(float(score[i] - largest[i]));
    }
  }

  std::fill_n(weights, count, 1.0);
  if (rows.weights != nullptr) std::copy_n(rows.weights + begin, count, weights);
  for (size_t i = 0; i < count; ++i) totals[i] = 1 / totals[i];
  for (size_t k = 0; k < all.classes; ++k) {
    double* __restrict gradients = rows.gradients + k * all.stride + begin;
    double* __restrict hessians = rows.hessians + k * all.stride + begin;
    for (size_t i = 0; i < count; ++i) {
      const double p = gradients[i] * totals[i], weighted = p * weights[i];
      gradients[i] = weighted;
      hessians[i] = weighted * (hessian_factor - hessian_factor * p);
    }
  }
  for (size_t i = 0; i < count; ++i) {
    rows.gradients[u32(rows.y[begin + i]) * all.stride + begin + i] -= weights[i];
  }
}

}  // namespace

void rough_softmax_derivatives(const ClassRows& all, double hessian_factor) {
  size_t begin = 0;
  for (; begin + kRun <= all.rows.count; begin += kRun) {
    differentiate_run(all, begin, kRun, hessian_factor);
  }
  if (begin < all.rows.count) differentiate_run(all, begin, all.rows.count - begin, hessian_factor);
}

BOCAGE_SIMD_END
