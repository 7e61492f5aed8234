#include "train/sketch.h"

#include <cmath>

#include "base/random.h"
#include "train/derivative_block.h"

namespace bocage {
namespace {

/// Nearly normal. Random signs would cancel outputs that are alike, such as two quantiles.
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
  for (double& component : direction) component = bell_shaped(random);
  const double squared_length = sum_of_squares(direction);

  // The sketch gets the spread of all outputs together, so that its gains are the size of their
  // sum.
  const double stretch = std::sqrt(sum_of_squares(spreads)) / std::sqrt(squared_length);
  for (size_t output = 0; output < outputs; ++output) {
    const double component = direction[output];
    gradient_weights_[output] = component * (stretch / spreads[output]);
    // Along a direction, an output's curvature counts by the square of its component.
    hessian_weights_[output] = component * component / squared_length;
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
