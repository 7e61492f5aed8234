// Each distribution of the noise z gives its density f and its survival function S in forms that
// keep their precision far into the tails, where f and S themselves underflow.
#include "objective/survival_rows.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

struct Density {
  double surprise;  // -ln f
  double slope;     // its first derivative
  double curvature;
};

struct Tail {
  double cumulative_hazard;  // -ln S
  double hazard;             // f / S
};

struct Normal {
  [[gnu::always_inline]] static Density density(double z) {
    constexpr double kHalfLogTwoPi = 0.9189385332046727;
    return {z * z / 2 + kHalfLogTwoPi, z, 1};
  }

  /// S(x) / f(x) for x >= 0. The polynomial interpolates (x + 4) times that at the Chebyshev points
  /// of t = (x - 4) / (x + 4), and its relative error is under 1e-14.
  [[gnu::always_inline]] static double mills_ratio(double x) {
    constexpr double kTerms[] = {
        1.8932190633084804,     -1.5237709108199247,     0.9704095548688861,
        -0.46754096300303377,   0.15139176226283868,     -0.018900450753699193,
        -0.008722294550511251,  0.0040878545566846594,   0.0003342392283391343,
        -0.0005792629170781151, -4.759859515181896e-06,  8.807404104257702e-05,
        1.732863764077179e-06,  -1.4797381089176104e-05, -1.4674494030425027e-06,
        2.5079407350858673e-06, 5.562942533288151e-07,   -3.5183322986333876e-07,
        -1.259514564563605e-07, 2.3739465343003902e-08,  1.3615301048213785e-08,
        1.7991458827799017e-09};
    const double per_sum = 1 / (x + 4), t = (x - 4) * per_sum, square = t * t;
    double even = 0, odd = 0;
#pragma GCC unroll 11
    for (int power = 20; power >= 0; power -= 2) {
      even = even * square + kTerms[power];
      odd = odd * square + kTerms[power + 1];
    }
    return (even + t * odd) * per_sum;
  }

  [[gnu::always_inline]] static Tail tail(double z) {
    const double surprise = density(z).surprise, ratio = mills_ratio(std::fabs(z));
    const double f = math::exp(-math::min(surprise, 600));
    return {z < 0 ? -math::log1p(-f * ratio) : surprise - math::log(ratio),
            (z < 0 ? f : 1) / (z < 0 ? 1 - f * ratio : ratio)};
  }
};

struct Logistic {
  [[gnu::always_inline]] static Density density(double z) {
    const double odds = math::bounded_exp(-std::fabs(z)), share = 1 / (1 + odds);
    return {std::fabs(z) + 2 * math::log1p(odds), (z < 0 ? odds - 1 : 1 - odds) * share,
            2 * odds * share * share};
  }

  [[gnu::always_inline]] static Tail tail(double z) {
    const double odds = math::bounded_exp(-std::fabs(z));
    return {math::max(z, 0) + math::log1p(odds), (z < 0 ? odds : 1) / (1 + odds)};
  }
};

/// Gumbel's distribution of minima, under which times are Weibull's.
struct Extreme {
  [[gnu::always_inline]] static Density density(double z) {
    const double growth = math::bounded_exp(z);
    return {growth - z, growth - 1, growth};
  }

  [[gnu::always_inline]] static Tail tail(double z) {
    return {math::bounded_exp(z), math::bounded_exp(z)};
  }
};

/// A row's loss, and its derivatives by score / scale.
struct RowLoss {
  double loss, gradient, hessian;
};

/// Past this, an interval's probability would be lost to rounding. It is moved back to here.
constexpr double kFarthest = 30;

/// -ln(S(lower) - S(upper)), for a finite `upper`.
template <class Law>
[[gnu::always_inline]] inline RowLoss within(double lower, double upper) {
  const double shift = math::max(-kFarthest - upper, 0) - math::max(lower - kFarthest, 0);
  const bool is_open = lower == -kInfinity;
  lower = math::max(lower + shift, -1e100);
  upper += shift;
  const Tail from = Law::tail(lower), to = Law::tail(upper);
  const double before = is_open ? 0 : from.cumulative_hazard;
  const double between = math::max(to.cumulative_hazard - before, 1e-280);
  const double chance = math::exp_complement(between);  // for a row that reaches `lower`
  // The densities at the two ends, over the interval's probability.
  const double a = (is_open ? 0 : from.hazard) / chance, b = to.hazard * (1 - chance) / chance;
  return {before - math::log(chance), b - a,
          (b - a) * (b - a) + b * Law::density(upper).slope - a * Law::density(lower).slope};
}

/// Calls write(row, applies, loss). The compiler drops the work for what that does not use.
template <class Law, class Write>
[[gnu::always_inline]] inline void for_rows(AftRows rows, double narrowest, Write write) {
  const double per_scale = 1 / rows.scale;
  const auto standard = [=](const double* bounds, size_t i) {
    return (bounds[i] - rows.scores[i]) * per_scale;
  };
  const auto is_interval = [=](size_t i) {
    return (rows.upper[i] - rows.lower[i] > narrowest) & (rows.upper[i] < kInfinity);
  };
  i64 intervals = 0;
  for (size_t i = 0; i < rows.count; ++i) intervals += is_interval(i);
  for (size_t i = 0; i < rows.count; ++i) {
    const double z = math::clamp(standard(rows.lower, i), -1e100, 1e100);
    const Density seen = Law::density(z);
    const Tail later = Law::tail(z);
    const bool is_seen = rows.upper[i] < kInfinity;
    write(i, true,
          RowLoss{is_seen ? seen.surprise + math::log(rows.scale) + rows.lower[i]
                          : later.cumulative_hazard,
                  is_seen ? -seen.slope : -later.hazard,
                  is_seen ? seen.curvature : later.hazard * (later.hazard - seen.slope)});
  }
  if (intervals == 0) return;  // most data has none, and they cost three times as much
  for (size_t i = 0; i < rows.count; ++i) {
    write(i, is_interval(i), within<Law>(standard(rows.lower, i), standard(rows.upper, i)));
  }
}

template <class Write>
[[gnu::always_inline]] inline void for_noise(AftRows rows, double narrowest, Write write) {
  if (rows.noise == Noise::normal) return for_rows<Normal>(rows, narrowest, write);
  if (rows.noise == Noise::logistic) return for_rows<Logistic>(rows, narrowest, write);
  for_rows<Extreme>(rows, narrowest, write);
}

}  // namespace

void relative_risks(size_t rows, const double* scores, double* risks) {
  for (size_t i = 0; i < rows; ++i) risks[i] = math::bounded_exp(scores[i]);
}

void aft_losses(AftRows rows, double* __restrict losses) {
  for_noise(rows, 0, [=](size_t i, bool applies, RowLoss row) {
    losses[i] = applies ? row.loss : losses[i];
  });
}

void aft_derivatives(AftRows rows, double* __restrict gradients, double* __restrict hessians) {
  // XGBoost's limits, but in units of the scale, so that a small one does not put every row at
  // them.
  constexpr double kLargest = 15, kLeastHessian = 1e-16;
  // The derivatives of a narrower interval are those of its end, and would cancel if computed.
  const double narrowest = 1e-4 * rows.scale, per_scale = 1 / rows.scale;
  for_noise(rows, narrowest, [=](size_t i, bool applies, RowLoss row) {
    const double gradient = math::clamp(row.gradient, -kLargest, kLargest) * per_scale;
    const double hessian =
        math::clamp(row.hessian, kLeastHessian, kLargest) * per_scale * per_scale;
    gradients[i] = applies ? gradient : gradients[i];
    hessians[i] = applies ? hessian : hessians[i];
  });
}

BOCAGE_SIMD_END
