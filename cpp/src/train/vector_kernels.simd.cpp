#include "train/vector_kernels.h"

#include "base/math.h"
#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
constexpr size_t kSide = kLanes<double>;

/// Lanes `Half` apart change places between two vectors, as the corners of a 2 x 2 matrix would.
template <size_t Half, size_t... Lane>
[[gnu::always_inline]] inline void exchange(Doubles& a, Doubles& b, std::index_sequence<Lane...>) {
  const Doubles low = __builtin_shufflevector(a, b, (Lane & Half ? kSide + Lane - Half : Lane)...);
  b = __builtin_shufflevector(a, b, (Lane & Half ? kSide + Lane : Lane + Half)...);
  a = low;
}

/// Scores and derivatives lie output by output, and a leaf's numbers lie together. Transposing a
/// square of them lets both sides be read and written as whole vectors.
template <size_t Half = 1>
[[gnu::always_inline]] inline void transpose(Doubles (&square)[kSide]) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kSide; ++i) {
    if (!(i & Half)) exchange<Half>(square[i], square[i | Half], std::make_index_sequence<kSide>());
  }
  if constexpr (2 * Half < kSide) transpose<2 * Half>(square);
}

}  // namespace

void mix_planes(Planes<const double> planes, std::span<const double> weights, size_t rows,
                double* mixed, double* largest) {
  alignas(64) double sums[kMostBlockRows];
  std::fill_n(sums, round_up(rows, kSide), 0.0);
  for (size_t plane = 0; plane < weights.size(); ++plane) {
    const double weight = weights[plane];
    Doubles most = load(largest + plane * kPlaneGroup);
    for (size_t row = 0; row < rows; row += kSide) {
      const Doubles values = load(planes[plane] + row);
      store(sums + row, load(sums + row) + weight * values);
      const auto magnitudes = Doubles(Vector<i64>(values) & std::numeric_limits<i64>::max());
      most = magnitudes > most ? magnitudes : most;
    }
    store(largest + plane * kPlaneGroup, most);
  }
  std::copy_n(sums, rows, mixed);
}

void add_to_leaves(Planes<const double> planes, std::span<const double> factors,
                   std::span<const u32> leaves, i64* sums) {
  const Doubles bias = broadcast(math::kRoundingBias);
  for (size_t row = 0; row < leaves.size(); row += kSide) {
    i64* leaf_sums[kSide];
    for (size_t i = 0; i < kSide; ++i) leaf_sums[i] = sums + leaves[row + i] * factors.size();
    for (size_t first = 0; first < factors.size(); first += kSide) {
      const Doubles factor = load(factors.data() + first);
      Doubles square[kSide];
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide; ++i) square[i] = load(planes[first + i] + row);
      transpose(square);
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide; ++i) {
        i64* sum = leaf_sums[i] + first;
        store(sum, load(sum) + (Vector<i64>(square[i] * factor + bias) - Vector<i64>(bias)));
      }
    }
  }
}

void add_leaf_vectors(const double* steps, size_t width, std::span<const u32> leaves,
                      Planes<double> scores) {
  const size_t whole_rows = leaves.size() / kSide * kSide;
  for (size_t first = 0; first < width; first += kSide) {
    const size_t outputs = std::min(kSide, width - first);
    for (size_t row = 0; row < whole_rows; row += kSide) {
      Doubles square[kSide];
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide; ++i) square[i] = load(steps + leaves[row + i] * width + first);
      transpose(square);
#pragma GCC unroll 8
      for (size_t i = 0; i < kSide; ++i) {
        if (i < outputs) store(scores[first + i] + row, load(scores[first + i] + row) + square[i]);
      }
    }
  }
  for (size_t row = whole_rows; row < leaves.size(); ++row) {
    for (size_t k = 0; k < width; ++k) scores[k][row] += steps[leaves[row] * width + k];
  }
}

BOCAGE_SIMD_END
