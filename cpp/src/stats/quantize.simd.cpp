#include "stats/quantize.h"

#include "base/random.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

/// Exact for magnitudes below 2^51, and unlike a cast it vectorises without AVX-512.
inline i64 nearest_integer(double value) {
  constexpr double kBias = 0x1.8p52;
  return std::bit_cast<i64>(value + kBias) - std::bit_cast<i64>(kBias);
}

/// Few enough rows for 32-bit sums, and for their items to stay in the first cache.
constexpr size_t kNarrowBlock = 1024;

template <bool kSampled>
NarrowTotals quantize_block(const RowGradients& input, const FixedScale& scale, Range rows,
                            u32 shift, RowItem* __restrict items) {
  // 16 bits of fraction, to which 16 random bits are added before they are cut off.
  const auto gradient_factor = float(input.gradients.unit / scale.gradient_step * 0x1p16);
  const auto hessian_factor = float(input.hessians.unit / scale.hessian_step * 0x1p16);
  const float* gradients = input.gradients.values + rows.begin;
  const float* hessians = input.hessians.values + rows.begin;
  const u8* sampled = kSampled ? input.sampled.data() + rows.begin : nullptr;
  const u32 first = u32(rows.begin);
  const u64 key = input.key;

  u32 words[2 * kNarrowBlock];
  i32 gradient_sum = 0, hessian_sum = 0, magnitude = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const u32 row = first + u32(i);
    const u32 noise = row_hash(key, shift + row);
    const i32 keep = kSampled ? -i32(sampled[i]) : -1;
    const i32 gradient = (i32(gradients[i] * gradient_factor) + i32(noise & 0xffff)) >> 16 & keep;
    const i32 hessian = (i32(hessians[i] * hessian_factor) + i32(noise >> 16)) >> 16 & keep;
    gradient_sum += gradient;
    hessian_sum += hessian;
    magnitude += gradient < 0 ? -gradient : gradient;
    const u32 both = (u32(gradient) & 0xffff) | u32(hessian) << 16;
    if constexpr (kSampled) {
      words[2 * i] = row;
      words[2 * i + 1] = both;
    } else {
      std::memcpy(reinterpret_cast<char*>(items + i), &row, 4);
      std::memcpy(reinterpret_cast<char*>(items + i) + 4, &both, 4);
    }
  }
  size_t kept = rows.size();
  if constexpr (kSampled) {
    kept = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      std::memcpy(items + kept, words + 2 * i, sizeof(RowItem));
      kept += sampled[i];
    }
  }
  return {i64(kept), gradient_sum, hessian_sum, magnitude};
}

template <bool kSampled>
FixedSums round_block(const RowGradients& input, const FixedScale& scale, Range rows,
                      FixedSums* __restrict row_sums) {
  const double gradient_factor = input.gradients.unit / scale.gradient_step;
  const double hessian_factor = input.hessians.unit / scale.hessian_step;
  const float* gradients = input.gradients.values + rows.begin;
  const float* hessians = input.hessians.values + rows.begin;
  const u8* sampled = kSampled ? input.sampled.data() + rows.begin : nullptr;
  const i64 count_bits = scale.count_bits, one_row = count_bits > 0;
  i64 gradient_sum = 0, hessian_sum = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const i64 keep = kSampled ? -i64(sampled[i]) : -1;
    const i64 gradient = nearest_integer(gradients[i] * gradient_factor) & keep;
    const i64 hessian =
        (nearest_integer(hessians[i] * hessian_factor) << count_bits | one_row) & keep;
    row_sums[i].gradient = gradient;
    row_sums[i].hessian_rows = hessian;
    gradient_sum += gradient;
    hessian_sum += hessian;
  }
  return {gradient_sum, hessian_sum};
}

}  // namespace

NarrowTotals quantize_narrow(const RowGradients& gradients, const FixedScale& scale, Range rows,
                             RowItem* items) {
  static_assert(std::endian::native == std::endian::little);
  const auto quantize = gradients.sampled.empty() ? quantize_block<false> : quantize_block<true>;
  NarrowTotals totals;
  for (size_t begin = rows.begin; begin < rows.end; begin += kNarrowBlock) {
    const Range block{begin, std::min(rows.end, begin + kNarrowBlock)};
    gradients.place.for_each_piece(block, [&](Range piece, u32 shift) {
      totals += quantize(gradients, scale, piece, shift, items + totals.rows);
    });
  }
  return totals;
}

i64 magnitude_of_items(std::span<const RowItem> items) {
  // The upper half of each item has both values.
  const auto magnitudes_of = [](auto word, auto as_signed) {
    const auto gradient = decltype(as_signed)(word << 16) >> 48;
    return decltype(word)(gradient < 0 ? -gradient : gradient) << 32 | word >> 48;
  };
  Vector<u64> lanes{};
  size_t i = 0;
  for (; i + kLanes<u64> <= items.size(); i += kLanes<u64>) {
    lanes += magnitudes_of(load(reinterpret_cast<const u64*>(&items[i])), Vector<i64>{});
  }
  u64 both = 0;
  for (; i < items.size(); ++i) both += magnitudes_of(std::bit_cast<u64>(items[i]), i64{});
  for (size_t lane = 0; lane < kLanes<u64>; ++lane) both += lanes[lane];
  return i64(std::max(both >> 32, both & 0xffffffff));
}

FixedSums round_rows(const RowGradients& gradients, const FixedScale& scale, Range rows,
                     FixedSums* row_sums) {
  return gradients.sampled.empty() ? round_block<false>(gradients, scale, rows, row_sums)
                                   : round_block<true>(gradients, scale, rows, row_sums);
}

i64 count_steps(const RowValues& values, double step, Range rows) {
  const auto factor = float(values.unit / step);
  i64 steps = 0;
  for (size_t row = rows.begin; row < rows.end; ++row) {
    steps += i32(__builtin_fabsf(values.values[row]) * factor) + 1;
  }
  return steps;
}

BOCAGE_SIMD_END
