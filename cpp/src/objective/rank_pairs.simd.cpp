#include "objective/rank_pairs.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;

constexpr size_t kWidth = kLanes<double>;
constexpr size_t kRegisters = kPairLanes / kWidth;
constexpr double kLaneNumbers[kPairLanes] = {0, 1, 2, 3, 4, 5, 6, 7};
constexpr double kLeastDistance = 0.01;

/// Eight running sums whatever the register width, so that every instruction set rounds alike.
struct LaneSums {
  Doubles parts[kRegisters] = {};

  double total() const {
    double lane[kPairLanes];
    std::memcpy(lane, parts, sizeof lane);
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) +
           ((lane[1] + lane[5]) + (lane[3] + lane[7]));
  }
};

}  // namespace

double pair_derivatives(RankedQuery query, double steepness, bool by_distance) {
  // A pair's probability is a ratio of odds, so there is one exponential a row, not one a pair.
  const size_t padded = round_up(query.count, kPairLanes);
  double* odds = query.scratch;
  double* own_gradients = odds + padded;
  double* own_hessians = own_gradients + padded;
  const double best = query.scores[0];
  for (size_t i = 0; i < padded; ++i) {
    odds[i] = math::bounded_exp(steepness * (query.scores[i] - best) + 300);
  }
  std::fill(odds + query.count, odds + padded, 1.0);
  std::fill_n(query.gradients, padded, 0.0);
  std::fill_n(query.hessians, padded, 0.0);

  const Doubles zero = {};
  const Doubles one = broadcast(1.0);
  const Doubles count = broadcast(double(query.count));
  LaneSums magnitude;
  for (size_t i = 0; i < query.top; ++i) {
    const Doubles own_odds = broadcast(odds[i]);
    const double own_score = query.scores[i], own_gain = query.gains[i], upper = query.upper[i];
    LaneSums gradient, hessian;
    const size_t start = (i + 1) / kPairLanes * kPairLanes;
    Doubles position = load(kLaneNumbers) + double(start);
    for (size_t first = start; first < padded; first += kPairLanes) {
      for (size_t part = 0; part < kRegisters; ++part) {
        const size_t j = first + part * kWidth;
        const Doubles lead = own_gain - load(query.gains + j);
        const Doubles gap = lead > zero ? lead : -lead;
        Doubles change = (gap < one ? gap : one) * (upper - load(query.lower + j));
        if (by_distance) change /= kLeastDistance + (own_score - load(query.scores + j));
        change = position > double(i) ? change : zero;
        change = position < count ? change : zero;
        position += double(kWidth);

        const Doubles other_odds = load(odds + j);
        const Doubles per_odds = one / (own_odds + other_odds);
        const Doubles own_wins = own_odds * per_odds, other_wins = other_odds * per_odds;
        const Doubles pull = change * (lead > zero ? other_wins : own_wins);
        const Doubles slope = lead > zero ? pull : -pull;
        const Doubles curvature = change * own_wins * other_wins;
        magnitude.parts[part] += pull;
        gradient.parts[part] -= slope;
        hessian.parts[part] += curvature;
        store(query.gradients + j, load(query.gradients + j) + slope);
        store(query.hessians + j, load(query.hessians + j) + curvature);
      }
    }
    // Kept apart until the end: a vector load would stall on a scalar store within it.
    own_gradients[i] = gradient.total();
    own_hessians[i] = hessian.total();
  }
  for (size_t i = 0; i < query.top; ++i) {
    query.gradients[i] += own_gradients[i];
    query.hessians[i] += own_hessians[i];
  }
  return 2 * magnitude.total();
}

BOCAGE_SIMD_END
