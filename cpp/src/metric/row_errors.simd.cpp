#include "metric/row_errors.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Stands in for a mean of 0 or less, which a model without a log link can predict.
constexpr double kLeastMean = 1e-100;
constexpr double kLeastProbability = 0x1p-52;

struct Rows {
  size_t count;
  const double* y;
  const double* predictions;
  double* sums;
};

template <class Formula>
inline void add(Rows rows, Formula formula) {
  for (size_t i = 0; i < rows.count; ++i) rows.sums[i] += formula(rows.y[i], rows.predictions[i]);
}

[[gnu::always_inline]] inline double positive(double x) { return math::max(x, kLeastMean); }

[[gnu::always_inline]] inline double tweedie(double y, double prediction, double power) {
  const double mean = positive(prediction);
  return math::pow(mean, 1 - power) * (mean / (2 - power) - y / (1 - power));
}

/// ln y! by Stirling's series, which is accurate ten steps further on.
[[gnu::always_inline]] inline double log_factorial(double y) {
  constexpr double kHalfLogTwoPi = 0.9189385332046727;
  const double x = y + 10;
  const double step = 1 / x, z = step * step;
  const double three = (y + 1) * step * (y + 2) * step * (y + 3) * step;
  const double six = three * (y + 4) * step * (y + 5) * step * (y + 6) * step;
  const double nine = six * (y + 7) * step * (y + 8) * step * (y + 9) * step;
  const double series = step * (1. / 12 - z * (1. / 360 - z * (1. / 1260 - z * (1. / 1680))));
  return (y + 0.5) * math::log(x) - x + kHalfLogTwoPi + series - math::log(nine);
}

[[gnu::always_inline]] inline double surprise(double probability) {
  return -math::log(math::clamp(probability, kLeastProbability, 1));
}

}  // namespace

void add_row_errors(RowError error, double setting, size_t count, const double* targets,
                    const double* predictions, double* sums) {
  const Rows rows{count, targets, predictions, sums};
  switch (error) {
    case RowError::squared:
      return add(rows, [](double y, double p) { return (y - p) * (y - p); });
    case RowError::squared_log:
      return add(rows, [](double y, double p) {
        const double gap = math::log(positive(1 + p) / (1 + y));
        return gap * gap;
      });
    case RowError::absolute:
      return add(rows, [](double y, double p) { return std::fabs(y - p); });
    case RowError::percentage:
      return add(rows, [=](double y, double p) {
        return std::fabs(y - p) / math::max(std::fabs(y), setting);
      });
    case RowError::pinball:
      return add(rows,
                 [=](double y, double p) { return (y - p) * (y < p ? setting - 1 : setting); });
    case RowError::expectile:
      return add(rows, [=](double y, double p) {
        return (y - p) * (y - p) * (y < p ? 1 - setting : setting);
      });
    case RowError::fair:
      return add(rows, [=](double y, double p) {
        const double widths = std::fabs(y - p) / setting;
        return setting * setting * (widths - math::log1p(widths));
      });
    case RowError::huber:
      return add(rows, [=](double y, double p) {
        const double near = math::min(std::fabs(y - p), setting);
        return near * (std::fabs(y - p) - near / 2);
      });
    case RowError::pseudo_huber:
      return add(rows, [=](double y, double p) {
        const double square = (y - p) * (y - p);
        return square / (1 + std::sqrt(1 + square / (setting * setting)));
      });
    case RowError::poisson:
      return add(rows, [](double y, double p) { return positive(p) - y * math::log(positive(p)); });
    case RowError::gamma:
      return add(rows, [](double y, double p) { return y / positive(p) + math::log(positive(p)); });
    case RowError::tweedie:
      return add(rows, [=](double y, double p) { return tweedie(y, p, setting); });
    case RowError::poisson_likelihood:
      return add(rows, [](double y, double p) {
        return positive(p) - y * math::log(positive(p)) + log_factorial(y);
      });
    case RowError::poisson_deviance:
      return add(rows, [](double y, double p) {
        return 2 * (y * math::log(positive(y) / positive(p)) - y + positive(p));
      });
    case RowError::gamma_deviance:
      return add(rows, [](double y, double p) {
        return 2 * (y / positive(p) - math::log(y / positive(p)) - 1);
      });
    case RowError::tweedie_deviance:
      return add(rows, [=](double y, double p) {
        const double perfect = math::pow(y, 2 - setting) / ((setting - 1) * (2 - setting));
        return 2 * (tweedie(y, p, setting) - perfect);
      });
    case RowError::log_loss:
      return add(rows,
                 [](double y, double p) { return y * surprise(p) + (1 - y) * surprise(1 - p); });
    case RowError::log_loss_of_score:
      return add(rows, [=](double y, double score) {
        const double logit = setting * score;
        return math::softplus(-std::fabs(logit)) + (logit > 0 ? 1 - y : -y) * logit;
      });
    case RowError::exponential_of_score:
      return add(rows, [=](double y, double score) {
        const double growth = math::bounded_exp(setting * score / 2);
        return y / growth + (1 - y) * growth;
      });
    case RowError::surprise:
      return add(rows, [](double, double p) { return surprise(p); });
    case RowError::wrong_side:
      return add(rows, [=](double y, double p) { return p > setting ? 1 - y : y; });
  }
}

BOCAGE_SIMD_END
