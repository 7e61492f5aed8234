#include "base/bucketize.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

template <class Real, class Bin>
void search(const std::vector<Real>& cuts, u32 missing, std::span<const Real> values, Bin* bins) {
  for (size_t i = 0; i < values.size(); ++i) {
    size_t bin = 0;
    for (size_t step = cuts.size() / 2; step > 0; step /= 2) {
      bin += step * (cuts[bin + step - 1] < values[i]);
    }
    bins[i] = Bin(values[i] == values[i] ? bin : missing);
  }
}

}  // namespace

void floats_to_bytes(const CutSearch& cuts, std::span<const float> values, u8* bins) {
  search(cuts.floats, cuts.missing_bin, values, bins);
}

void doubles_to_bytes(const CutSearch& cuts, std::span<const double> values, u8* bins) {
  search(cuts.doubles, cuts.missing_bin, values, bins);
}

void doubles_to_words(const CutSearch& cuts, std::span<const double> values, u16* bins) {
  search(cuts.doubles, cuts.missing_bin, values, bins);
}

BOCAGE_SIMD_END
