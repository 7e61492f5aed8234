#include "train/row_losses.h"

#include "base/math.h"
#include "base/simd.h"

// Tells GCC that the arrays do not overlap. Clang does not know this pragma.
#ifdef __clang__
#define BOCAGE_INDEPENDENT_ROWS
#else
#define BOCAGE_INDEPENDENT_ROWS _Pragma("GCC ivdep")
#endif

BOCAGE_SIMD_BEGIN

namespace {

/// The same for every instruction set, so that all add in the same order.
constexpr size_t kRunningSums = 32;

/// Calls `visit` with each row's number and its gradient before weighting.
template <class Visitor>
inline void each_row(const GradientRows& rows, Visitor visit) {
  const auto [count, gradients, unit, weights, y, scores] = rows;
  if (weights == nullptr) {
    BOCAGE_INDEPENDENT_ROWS
    for (size_t i = 0; i < count; ++i) visit(i, gradients[i] * unit);
  } else {
    BOCAGE_INDEPENDENT_ROWS
    for (size_t i = 0; i < count; ++i) visit(i, gradients[i] * unit / weights[i]);
  }
}

/// Folds term(row) into several running results, which do not wait for each other.
template <class Term, class Fold>
inline std::array<double, kRunningSums> fold_rows(size_t count, double start, Term term,
                                                  Fold fold) {
  std::array<double, kRunningSums> results;
  results.fill(start);
  size_t first = 0;
  for (; first + kRunningSums <= count; first += kRunningSums) {
    for (size_t k = 0; k < kRunningSums; ++k) results[k] = fold(results[k], term(first + k));
  }
  for (size_t k = 0; first + k < count; ++k) results[k] = fold(results[k], term(first + k));
  return results;
}

template <class Term>
inline double sum_of(size_t count, Term term) {
  auto sums = fold_rows(count, 0, term, [](double a, double b) { return a + b; });
  for (size_t half = kRunningSums / 2; half > 0; half /= 2) {
    for (size_t k = 0; k < half; ++k) sums[k] += sums[k + half];
  }
  return sums[0];
}

/// A chance is at least 1 / classes, so a product of 32 stays far from underflow.
template <class Term>
inline double log_of_product(size_t count, Term chance) {
  const auto products = fold_rows(count, 1, chance, [](double a, double b) { return a * b; });
  return sum_of(kRunningSums, [&](size_t k) { return math::log(products[k]); });
}

/// Rows with weights cannot share a logarithm. But p(best) is at least a half, and there the series
/// -ln p = 2 (z + z^3 / 3 + ...) in z = (1 - p) / (1 + p) soon has the precision of a gradient.
inline void find_weighted_logistic_losses(const GradientRows& rows, double* __restrict plain) {
  const auto [count, gradients, unit, weights, y, scores] = rows;
  for (size_t i = 0; i < count; ++i) {
    const double other = std::fabs(gradients[i] * unit), own = weights[i] - other;
    const double least = math::min(other, own), margin = std::fabs(scores[i]);
    const float z = float(least / (2 * weights[i] - least)), square = z * z;
    float series = 0;
#pragma GCC unroll 7
    for (int power = 13; power > 0; power -= 2) series = series * square + 2.f / float(power);
    plain[i] = (other > own ? margin : 0) + z * series;
  }
}

}  // namespace

void find_row_losses(LossFormula formula, const GradientRows& rows, RowLosses& losses) {
  losses.count = rows.count;
  losses.has_chances = formula == LossFormula::logistic && rows.weights == nullptr;
  double *plain = losses.plain, *chance = losses.chance;
  const double *y = rows.y, *scores = rows.scores;
  switch (formula) {
    case LossFormula::squared:
      return each_row(rows, [=](size_t i, double g) { plain[i] = g * g / 2; });
    case LossFormula::piecewise_linear:
      return each_row(rows, [=](size_t i, double g) { plain[i] = g * (scores[i] - y[i]); });
    case LossFormula::huber:
      return each_row(rows, [=](size_t i, double g) { plain[i] = g * (scores[i] - y[i] - g / 2); });
    case LossFormula::poisson:
      return each_row(rows, [=](size_t i, double g) { plain[i] = g + y[i] * (1 - scores[i]); });
    case LossFormula::gamma:
      return each_row(rows, [=](size_t i, double g) { plain[i] = 1 - g + scores[i]; });
    case LossFormula::exponential:
      return each_row(rows, [=](size_t i, double g) { plain[i] = std::fabs(g); });
    case LossFormula::logistic:
      if (rows.weights != nullptr) return find_weighted_logistic_losses(rows, plain);
      return each_row(rows, [=](size_t i, double g) {
        const double other = std::fabs(g), margin = std::fabs(scores[i]);
        plain[i] = other > 0.5 ? margin : 0;
        chance[i] = math::max(other, 1 - other);
      });
  }
}

void find_softmax_losses(std::span<const GradientRows> classes, RowLosses& losses) {
  const size_t count = losses.count = classes[0].count;
  losses.has_chances = true;
  double *best = losses.plain, *chance = losses.chance;
  double own[kLossBlock];
  std::fill_n(best, count, -kInfinity);
  std::fill_n(chance, count, 0.0);
  std::fill_n(own, count, 0.0);
  for (size_t label = 0; label < classes.size(); ++label) {
    const double *y = classes[label].y, *scores = classes[label].scores;
    each_row(classes[label], [&, label = double(label)](size_t i, double g) {
      const double is_own = y[i] == label ? 1.0 : 0.0;
      own[i] += is_own * scores[i];
      best[i] = math::max(best[i], scores[i]);
      chance[i] = math::max(chance[i], g + is_own);
    });
  }
  for (size_t i = 0; i < count; ++i) best[i] -= own[i];
}

LossTotal total_loss(RowLosses& losses, const double* weights, const u8* sampled) {
  const size_t count = losses.count;
  double *plain = losses.plain, *chance = losses.chance;
  if (weights != nullptr && losses.has_chances) {
    for (size_t i = 0; i < count; ++i) plain[i] -= math::log(chance[i]);
    losses.has_chances = false;
  }
  double factors[kLossBlock];
  if (sampled != nullptr) {
    for (size_t i = 0; i < count; ++i) factors[i] = sampled[i];
    if (weights != nullptr) {
      for (size_t i = 0; i < count; ++i) factors[i] *= weights[i];
    }
    weights = factors;
  }
  LossTotal total{0, double(count)};
  if (weights == nullptr) {
    total.loss = sum_of(count, [=](size_t i) { return plain[i]; });
    if (losses.has_chances)
      total.loss -= log_of_product(count, [=](size_t i) { return chance[i]; });
    return total;
  }
  total.loss = sum_of(count, [=](size_t i) { return weights[i] * plain[i]; });
  total.weight = sum_of(count, [=](size_t i) { return weights[i]; });
  if (losses.has_chances) {  // then the weights are 0 or 1
    total.loss -=
        log_of_product(count, [=](size_t i) { return math::max(chance[i], 1 - weights[i]); });
  }
  return total;
}

BOCAGE_SIMD_END
