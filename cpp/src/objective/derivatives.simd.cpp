#include "objective/derivatives.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Once a probability is this near to 0 or 1, steps fade and scores stop growing.
constexpr double kLeastClassHessian = 1e-16;

struct Derivatives {
  double gradient;
  double hessian;
};

template <class Formula>
inline void fill(LossRows rows, Formula formula) {
  for (size_t i = 0; i < rows.count; ++i) {
    const Derivatives row = formula(rows.y[i], rows.scores[i]);
    rows.gradients[i] = row.gradient;
    rows.hessians[i] = row.hessian;
  }
  // In the loop above this would become a masked load from null, which is very slow.
  if (rows.weights == nullptr) return;
  for (size_t i = 0; i < rows.count; ++i) {
    const double weight = rows.weights[i];
    rows.gradients[i] *= weight;
    rows.hessians[i] *= weight;
  }
}

}  // namespace

void squared_derivatives(LossRows rows) {
  fill(rows, [](double y, double score) { return Derivatives{score - y, 1}; });
}

void squared_log_derivatives(LossRows rows) {
  // The true hessian is negative where the prediction is over e times too large.
  constexpr double kLeastCurvature = 1. / 32;
  fill(rows, [](double y, double score) {
    const double per_prediction = 1 / math::clamp(1 + score, 1e-6, 1e100);
    const double shortfall = math::log((1 + y) * per_prediction);
    return Derivatives{-shortfall * per_prediction,
                       math::max(1 + shortfall, kLeastCurvature) * per_prediction * per_prediction};
  });
}

void expectile_derivatives(LossRows rows, double level) {
  fill(rows, [=](double y, double prediction) {
    const double side = prediction < y ? level : 1 - level;
    return Derivatives{side * (prediction - y), side};
  });
}

void chain_through_gap(LossRows rows, double* __restrict gradients_below,
                       double* __restrict hessians_below) {
  for (size_t i = 0; i < rows.count; ++i) {
    gradients_below[i] += rows.gradients[i];
    hessians_below[i] += rows.hessians[i];
    const double slope = 1 / (1 + math::bounded_exp(-rows.scores[i]));
    rows.gradients[i] *= slope;
    rows.hessians[i] *= slope * slope;
  }
}

void slope_derivatives(LossRows rows, double under, double equal, double over) {
  fill(rows, [=](double y, double score) {
    return Derivatives{score < y ? under : score > y ? over : equal, 1};
  });
}

void mape_derivatives(LossRows rows) {
  fill(rows, [](double y, double score) {
    const double sign = score < y ? -1.0 : score > y ? 1.0 : 0.0;
    return Derivatives{sign / math::max(std::fabs(y), 1), 1};
  });
}

void huber_derivatives(LossRows rows, double delta) {
  fill(rows, [=](double y, double score) {
    return Derivatives{math::clamp(score - y, -delta, delta), 1};
  });
}

void pseudo_huber_derivatives(LossRows rows, double delta) {
  // The true hessian falls with the cube of the residual, which makes far rows' steps explode.
  const double least = 1 / std::sqrt(1 + kFarDeltas * kFarDeltas);
  const double per_delta = 1 / delta;
  fill(rows, [=](double y, double score) {
    const double scaled = math::clamp((score - y) * per_delta, -1e100, 1e100);
    const double shrink = 1 / std::sqrt(1 + scaled * scaled);
    const double bounded = math::max(shrink, least);
    return Derivatives{delta * scaled * shrink, bounded * bounded * bounded};
  });
}

void fair_derivatives(LossRows rows, double width) {
  fill(rows, [=](double y, double score) {
    const double shrink = width / (std::fabs(score - y) + width);
    const double bounded = math::max(shrink, 1 / (1 + kFarScales));
    return Derivatives{(score - y) * shrink, bounded * bounded};
  });
}

void root_distances(LossRows rows, double* roots) {
  for (size_t i = 0; i < rows.count; ++i)
    roots[i] = std::sqrt(std::fabs(rows.y[i] - rows.scores[i]));
  if (rows.weights == nullptr) return;
  for (size_t i = 0; i < rows.count; ++i) roots[i] *= rows.weights[i];
}

// In both, the hessian falls as 1 / |residual|. It stops falling at kFarScales, so that a few far
// rows can still fill a leaf's minimum hessian.
void smooth_absolute_derivatives(LossRows rows, double scale) {
  const double per_scale = 1 / scale;
  fill(rows, [=](double y, double score) {
    const double scaled = math::clamp((score - y) * per_scale, -1e100, 1e100);
    const double shrink = 1 / std::sqrt(1 + scaled * scaled);
    return Derivatives{scale * scaled * shrink, math::max(shrink, 1 / kFarScales)};
  });
}

void smooth_pinball_derivatives(LossRows rows, double scale, double level) {
  constexpr double kCorner = 0.04;
  const double per_width = 1 / (kCorner * scale);
  fill(rows, [=](double y, double score) {
    // tanh(x) / x. The lower bound on x keeps it from 0 / 0.
    const double x = math::clamp(std::fabs(score - y) * per_width, 1e-6, kFarScales / kCorner);
    const double decay = math::bounded_exp(-2 * x);
    const double ratio = (1 - decay) / ((1 + decay) * x);
    const double side = score < y ? -1.0 : score > y ? 1.0 : 0.0;
    return Derivatives{scale * (0.5 * side * ratio * x + (0.5 - level)), ratio * (0.5 / kCorner)};
  });
}

void poisson_derivatives(LossRows rows, double hessian_factor) {
  fill(rows, [=](double y, double score) {
    const double mean = math::bounded_exp(score);
    return Derivatives{mean - y, mean * hessian_factor};
  });
}

void gamma_derivatives(LossRows rows) {
  // Without a floor, rows far below their prediction could never fill a leaf's minimum hessian.
  constexpr double kLeastHessian = 1. / 32;
  fill(rows, [](double y, double score) {
    const double ratio = y * math::bounded_exp(-score);
    return Derivatives{1 - ratio, math::max(ratio, kLeastHessian)};
  });
}

void tweedie_derivatives(LossRows rows, double power) {
  fill(rows, [=](double y, double score) {
    const double observed = y * math::bounded_exp((1 - power) * score);
    const double expected = math::bounded_exp((2 - power) * score);
    return Derivatives{expected - observed, (power - 1) * observed + (2 - power) * expected};
  });
}

void logistic_derivatives(LossRows rows, double positive_weight, double steepness) {
  fill(rows, [=](double y, double score) {
    // Neither probability is found as 1 minus the other, which would lose the small one.
    const double odds_against = math::bounded_exp(-steepness * score);
    const double p = 1 / (1 + odds_against);
    const double q = odds_against * p;
    const double positive = y * positive_weight;
    return Derivatives{
        steepness * ((1 - y) * p - positive * q),
        steepness * steepness * (1 - y + positive) * math::max(p * q, kLeastClassHessian)};
  });
}

void exponential_derivatives(LossRows rows) {
  fill(rows, [](double y, double score) {
    const double growth = math::bounded_exp(score);
    const double negative = (1 - y) * growth;
    const double positive = y / growth;
    return Derivatives{negative - positive, negative + positive};
  });
}

void hinge_derivatives(LossRows rows) {
  fill(rows, [](double y, double score) {
    const double side = 2 * y - 1, is_short = side * score < 1 ? 1.0 : 0.0;
    return Derivatives{-side * is_short, is_short};
  });
}

void intensity_derivatives(LossRows rows) {
  for (size_t i = 0; i < rows.count; ++i) {
    const double y = rows.y[i], exposure = rows.hessians[i];
    const double odds = math::bounded_exp(math::clamp(rows.scores[i], -100, 100));
    const double p = math::max(math::exp_complement(exposure * math::log1p(odds)), 1e-100);
    const double slope = exposure * odds / (1 + odds);  // of exposure * rate
    const double bend = ((1 - p) * exposure * odds - p) / (p * p);
    rows.gradients[i] = (1 - y / p) * slope;
    rows.hessians[i] = math::max(slope / (1 + odds) * (1 + y * bend), kLeastClassHessian);
  }
}

void softmax_derivatives(LossRows rows, double label, double hessian_factor) {
  fill(rows, [=](double y, double p) {
    return Derivatives{p - (y == label ? 1.0 : 0.0),
                       math::max(hessian_factor * p * (1 - p), kLeastClassHessian)};
  });
}

BOCAGE_SIMD_END
