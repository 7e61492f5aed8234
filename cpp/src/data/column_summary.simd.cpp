#include "data/column_summary.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

size_t count_missing(std::span<const double> values) {
  size_t missing = 0;
  for (const double value : values) missing += value != value;
  return missing;
}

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
