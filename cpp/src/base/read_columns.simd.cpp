#include "base/read_columns.h"

#include <utility>

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

constexpr size_t kRowsAhead = 32;

/// A patch is 16 bytes of each of kLanes rows.
template <class Real>
constexpr size_t kTileWidth = 16 / sizeof(Real);

template <class Real>
struct Strip {
  const char* cells;  // of the first row
  std::ptrdiff_t stride;
  Real* columns[kTileWidth<Real>];  // null where a column is not wanted
};

/// A register of 16-byte pieces that lie `step` bytes apart.
template <class Real>
Vector<Real> load_pieces(const char* first, [[maybe_unused]] std::ptrdiff_t step) {
  const auto piece = [](const char* from) {
    Vector<float, 4> bytes;
    std::memcpy(&bytes, from, sizeof bytes);
    return bytes;
  };
#if BOCAGE_VECTOR_BYTES == 64
  __m512 all = _mm512_castps128_ps512(piece(first));
  all = _mm512_mask_broadcast_f32x4(all, 0x00f0, piece(first + step));
  all = _mm512_mask_broadcast_f32x4(all, 0x0f00, piece(first + 2 * step));
  return Vector<Real>(_mm512_mask_broadcast_f32x4(all, 0xf000, piece(first + 3 * step)));
#elif BOCAGE_VECTOR_BYTES == 32
  return Vector<Real>(_mm256_set_m128(piece(first + step), piece(first)));
#else
  return Vector<Real>(piece(first));
#endif
}

/// Within each 16-byte piece, alternates the lanes of the low (0) or high (1) halves of a and b.
template <size_t Half, class Real, size_t... Lane>
Vector<Real> interleave(Vector<Real> a, Vector<Real> b, std::index_sequence<Lane...>) {
  constexpr size_t kWidth = kTileWidth<Real>;
  return __builtin_shufflevector(a, b,
                                 (Lane / kWidth * kWidth + Half * kWidth / 2 + Lane % kWidth / 2 +
                                  Lane % 2 * kLanes<Real>)...);
}

template <class Real>
void transpose_patch(const Strip<Real>& strip, size_t row) {
  constexpr size_t kWidth = kTileWidth<Real>;
  constexpr auto kEachLane = std::make_index_sequence<kLanes<Real>>();
  Vector<Real> patch[kWidth], mixed[kWidth];
  for (size_t k = 0; k < kWidth; ++k) {
    patch[k] = load_pieces<Real>(strip.cells + std::ptrdiff_t(row + k) * strip.stride,
                                 std::ptrdiff_t{kWidth} * strip.stride);
  }
  for (size_t pass = 1; pass < kWidth; pass *= 2) {
    for (size_t k = 0; k < kWidth / 2; ++k) {
      mixed[2 * k] = interleave<0, Real>(patch[k], patch[k + kWidth / 2], kEachLane);
      mixed[2 * k + 1] = interleave<1, Real>(patch[k], patch[k + kWidth / 2], kEachLane);
    }
    for (size_t k = 0; k < kWidth; ++k) patch[k] = mixed[k];
  }
  for (size_t k = 0; k < kWidth; ++k) {
    if (strip.columns[k] != nullptr) store(strip.columns[k] + row, patch[k]);
  }
}

/// Whether the columns from `first` on lie side by side in each row, for the width of a patch.
template <class Real>
bool is_strip(const Table& table, size_t first) {
  const Column& left = table.columns[first];
  for (size_t k = 0; k < kTileWidth<Real>; ++k) {
    const Column& column = table.columns[first + k];
    if (column.type != (sizeof(Real) == 4 ? NumberType::f32 : NumberType::f64) ||
        column.stride != left.stride ||
        column.data != static_cast<const char*>(left.data) + k * sizeof(Real)) {
      return false;
    }
  }
  return true;
}

template <class Real>
void read_columns(const Table& table, Range rows, std::span<const u32> features,
                  Planes<Real> values) {
  constexpr size_t kWidth = kTileWidth<Real>;
  const bool has_patches = rows.size() >= kLanes<Real> && table.features >= kWidth;
  std::vector<Strip<Real>> strips;
  for (size_t k = 0; k < features.size();) {
    const size_t first = std::min<size_t>(features[k], table.features - kWidth);
    if (!has_patches || !is_strip<Real>(table, first)) {
      table.columns[features[k]].read(rows, values[k]);
      ++k;
      continue;
    }
    const Column& left = table.columns[first];
    Strip<Real> strip{
        static_cast<const char*>(left.data) + std::ptrdiff_t(rows.begin) * left.stride,
        left.stride,
        {}};
    for (size_t offset = 0; offset < kWidth && k < features.size(); ++offset) {
      if (features[k] == first + offset) strip.columns[offset] = values[k++];
    }
    strips.push_back(strip);
  }
  // Rows are the outer loop, so the table is read in the order in which it lies in memory. The
  // last patch overlaps the one before it.
  for (size_t row = 0; has_patches && row < rows.size(); row += kLanes<Real>) {
    const size_t top = std::min(row, rows.size() - kLanes<Real>);
    const bool more_follow = rows.begin + top + kRowsAhead + kLanes<Real> <= table.rows;
    for (size_t s = 0; s < strips.size(); ++s) {
      // Four strips span a cache line, so each fetches ahead for a quarter of the rows.
      for (size_t k = s % 4; more_follow && k < kLanes<Real>; k += 4) {
        __builtin_prefetch(strips[s].cells +
                           std::ptrdiff_t(top + kRowsAhead + k) * strips[s].stride);
      }
      transpose_patch(strips[s], top);
    }
  }
}

}  // namespace

void read_float_columns(const Table& table, Range rows, std::span<const u32> features,
                        Planes<float> values) {
  read_columns(table, rows, features, values);
}

void read_double_columns(const Table& table, Range rows, std::span<const u32> features,
                         Planes<double> values) {
  read_columns(table, rows, features, values);
}

BOCAGE_SIMD_END
