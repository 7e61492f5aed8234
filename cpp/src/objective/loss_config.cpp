#include "objective/loss_config.h"

#include "base/errors.h"

namespace bocage {

void check_quantiles(const std::vector<double>& quantiles) {
  if (quantiles.empty()) reject("The list of quantiles is empty. Give at least one.");
  double previous = 0;
  for (const double quantile : quantiles) {
    if (!(quantile > 0 && quantile < 1)) {
      reject("A quantile must be above 0 and below 1, but one is ", quantile, ".");
    }
    if (quantile <= previous) {
      reject("Quantiles must ascend, but ", quantile, " follows ", previous, ". Sort them.");
    }
    previous = quantile;
  }
}

void check_positive(const char* subject, double value) {
  if (value > 0 && value < kInfinity) return;
  reject(subject, " must be a positive number, but it is ", value, ".");
}

void check_huber_delta(double delta) { check_positive("The delta of a Huber loss", delta); }

void check_tweedie_power(double power) {
  if (power >= 1 && power <= 2) return;
  reject("The Tweedie variance power must be from 1 to 2, but it is ", power, ".");
}

}  // namespace bocage
