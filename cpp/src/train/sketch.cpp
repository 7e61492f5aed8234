#include "train/sketch.h"

#include <cmath>

#include "base/random.h"
#include "train/derivative_block.h"

namespace bocage {
namespace {

/// Nearly normal. Random signs would do worse: they favour no output, and cancel equal ones.
double bell_shaped(RandomStream& random) {
  double sum = -2;
  for (int term = 0; term < 4; ++term) sum += random.uniform();
  return sum;
}

double sum_of_squares(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return sum;
}

}  // namespace

void Sketch::draw(u64 key, std::span<const double> spreads) {
  const size_t outputs = spreads.size();
  RandomStream random(key);
  std::vector<double> direction(outputs);
  double least_spread = kInfinity;
  for (size_t output = 0; output < outputs; ++output) {
    if (spreads[output] == 0) continue;
    direction[output] = bell_shaped(random);
    least_spread = std::min(least_spread, spreads[output]);
  }

  // The sketch gets the spread of all outputs together, so that its gains are the size of their
  // sum.
  const double length = std::sqrt(sum_of_squares(spreads) / sum_of_squares(direction));
  gradient_weights_.assign(outputs, 0);
  hessian_weights_.assign(outputs, 0);
  for (size_t output = 0; output < outputs; ++output) {
    if (spreads[output] == 0) continue;
    gradient_weights_[output] = direction[output] * length / spreads[output];
    hessian_weights_[output] = direction[output] * (least_spread / spreads[output]);
  }
  // Along a direction, each output's curvature counts by the square of its weight.
  const double total = sum_of_squares(hessian_weights_);
  for (double& weight : hessian_weights_) {
    weight = total > 0 ? weight * weight / total : 1 / double(outputs);
  }
  largest_.assign(2 * outputs, 0);
}

void Sketch::derivatives(Range rows, RawScores scores, Planes<double> gradients,
                         Planes<double> hessians) const {
  const size_t outputs = whole_.outputs();
  std::vector<double> lanes(2 * outputs * kPlaneGroup);
  DerivativeBlock(whole_).for_each(rows, scores, [&](Range block, Planes<const double> planes) {
    const size_t at = block.begin - rows.begin;
    mix_planes(planes, gradient_weights_, block.size(), gradients[0] + at, lanes.data());
    mix_planes({planes[outputs], planes.stride}, hessian_weights_, block.size(), hessians[0] + at,
               lanes.data() + outputs * kPlaneGroup);
  });
  const std::lock_guard lock(mutex_);
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    largest_[lane / kPlaneGroup] = std::max(largest_[lane / kPlaneGroup], lanes[lane]);
  }
}

}  // namespace bocage
