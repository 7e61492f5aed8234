#include "stats/weight_spread.h"

#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr double kEvenRange = 256;  // of the heaviest over the lightest
// Varied weights are those of a long upper tail: few are light beside the mean, and none is tiny.
constexpr double kLightShareOfMean = 1.0 / 32;
constexpr double kTinyShareOfMean = 1.0 / 512;
constexpr double kMostLightRows = 0.01;

}  // namespace

WeightSpread spread_of(std::span<const double> weights, double heaviest, Collective& ranks) {
  const auto sum_of = [&](const auto& term) {
    return sum_rows(ranks, weights.size(),
                    [&](size_t row) { return term(weights[row] / heaviest); });
  };
  const auto rows_below = [&](double limit) {
    return sum_of([=](double weight) { return double(weight < limit); });
  };
  if (rows_below(1 / kEvenRange) == 0) return WeightSpread::even;
  const double rows = rows_below(kInfinity);
  const double mean = sum_of([](double weight) { return weight; }) / rows;
  const bool is_varied = rows_below(mean * kTinyShareOfMean) == 0 &&
                         rows_below(mean * kLightShareOfMean) <= kMostLightRows * rows;
  return is_varied ? WeightSpread::varied : WeightSpread::extreme;
}

}  // namespace bocage
