#include "base/bucketize.h"

#include <bit>
#include <cmath>

namespace bocage {

CutSearch::CutSearch(std::span<const double> cuts, u32 missing)
    : missing_bin(missing), doubles(cuts.begin(), cuts.end()) {
  doubles.resize(std::bit_ceil(cuts.size() + 1), kInfinity);
  for (const double cut : doubles) {
    const float nearest = static_cast<float>(cut);
    floats.push_back(nearest > cut ? std::nextafter(nearest, -HUGE_VALF) : nearest);
  }
}

}  // namespace bocage
