#include "data/column_summary.h"

#include "base/permute.h"
#include "data/column_counts.h"

BOCAGE_SIMD_BEGIN

namespace {

template <class Real>
Census census_of(std::span<const Real> values) {
  constexpr size_t kWidth = kLanes<Real>;
  const Vector<Real> zeros{};
  Vector<Real> lowest = zeros + Real(kInfinity), highest = zeros - Real(kInfinity);
  Vector<LaneIndex<Real>> missing{}, nonzero{};
  const auto add = [&](Vector<Real> run) {
    const auto is_zero = run == 0;
    missing -= run != run;
    nonzero += 1 + is_zero;
    run = is_zero ? zeros + Real(kMissing) : run;
    lowest = run < lowest ? run : lowest;
    highest = run > highest ? run : highest;
  };
  size_t i = 0;
  for (; i + kWidth <= values.size(); i += kWidth) add(load(values.data() + i));
  Vector<Real> rest = zeros;
  for (size_t lane = 0; i + lane < values.size(); ++lane) rest[lane] = values[i + lane];
  add(rest);

  Census census;
  for (size_t lane = 0; lane < kWidth; ++lane) {
    census.add({missing[lane], nonzero[lane] - missing[lane], lowest[lane], highest[lane]});
  }
  return census;
}

}  // namespace

Census take_census(std::span<const double> values) { return census_of(values); }

Census take_float_census(std::span<const float> values) { return census_of(values); }

size_t keep_nonzero(std::span<double> values) {
  constexpr size_t kWidth = kLanes<double>;
  double* data = values.data();
  size_t kept = 0, i = 0;
  const auto keep = [&](double value) {
    data[kept] = value;
    kept += __builtin_fabs(value) > 0;
  };
  for (; i + kWidth <= values.size(); i += kWidth) {
    const Vector<double> run = load(data + i);
    const unsigned wanted = lane_bits((run < 0) | (run > 0));
#if BOCAGE_VECTOR_BYTES == 64
    store(data + kept, _mm512_maskz_compress_pd(__mmask8(wanted), run));
    kept += std::popcount(wanted);
#else
    if (wanted == 0) continue;
    for (size_t lane = 0; lane < kWidth; ++lane) keep(run[lane]);
#endif
  }
  for (; i < values.size(); ++i) keep(data[i]);
  return kept;
}

BOCAGE_SIMD_END
