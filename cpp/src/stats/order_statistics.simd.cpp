#include "stats/order_statistics.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

void octave_buckets(Residuals values, Range rows, double largest, int bits,
                    u8* __restrict buckets) {
  // The high word of a double is close to its logarithm: 20 bits of fraction under the exponent.
  const int shift = 20 + 4 - (bits - 1);
  const i32 half = 1 << (bits - 1);
  const i32 lowest = i32(std::bit_cast<u64>(largest) >> (32 + shift)) - (half - 1);
  for (size_t row = rows.begin; row < rows.end; ++row) {
    const double value = values[row] + 0.0;  // turns -0 into 0
    const i32 word = i32(std::bit_cast<u64>(value) >> 32);
    const i32 steps = ((word & 0x7fffffff) >> shift) - lowest;
    const i32 distance = steps < 0 ? 0 : steps < half ? steps : half - 1;
    buckets[row] = u8(word < 0 ? half - 1 - distance : half + distance);
  }
}

BOCAGE_SIMD_END
