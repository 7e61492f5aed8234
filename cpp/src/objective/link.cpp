#include "objective/link.h"

#include "base/errors.h"
#include "base/math.h"

namespace bocage {
namespace {

double inverse_softplus(double value) { return value + math::log(math::exp_complement(value)); }

}  // namespace

std::vector<double> invert_link(Link link, double link_scale, std::vector<double> predictions) {
  for (size_t output = predictions.size(); output-- > 0;) {
    double& value = predictions[output];
    if (link == Link::logistic) {
      if (!(value > 0 && value < 1)) reject("must be between 0 and 1, not ", value, ".");
      value = math::log(value / (1 - value)) / link_scale;
    } else if (link == Link::exp || link == Link::softplus) {
      if (!(value > 0)) reject("must be above 0, not ", value, ".");
      value = link == Link::exp ? math::log(value) : inverse_softplus(value);
    } else if (link == Link::signed_square) {
      value = signed_root(value);
    } else if (link == Link::gaps && output > 0) {
      value = inverse_softplus(math::max(value - predictions[output - 1] - kLeastGap, kLeastGap));
    }
  }
  return predictions;
}

}  // namespace bocage
