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

void check_huber_delta(double delta) {
  if (delta > 0 && delta < kInfinity) return;
  reject("The delta of a Huber loss must be a positive number, but it is ", delta, ".");
}

void check_tweedie_power(double power) {
  if (power >= 1 && power <= 2) return;
  reject("The Tweedie variance power must be from 1 to 2, but it is ", power, ".");
}

}  // namespace bocage
