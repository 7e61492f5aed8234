// The levels of a categorical feature in one node, and the order in which sets take them.
#pragma once

#include "base/buffer.h"
#include "split/scan.h"

namespace bocage {

/// Missing values take part as one more level.
inline constexpr i32 kMissingLevel = -1;

/// An array for each field, so that kernels load whole vectors.
struct Levels {
  /// Empties the list, and makes room for `most` levels.
  void restart(size_t most) {
    size = 0;
    if (codes.size() >= most) return;
    for (Buffer<i64>* field : {&gradients, &hessian_rows, &codes}) *field = Buffer<i64>(2 * most);
  }

  void push_back(FixedSums sums, i32 code) {
    gradients[size] = sums.gradient;
    hessian_rows[size] = sums.hessian_rows;
    codes[size++] = code;
  }

  FixedSums operator[](size_t index) const { return {gradients[index], hessian_rows[index]}; }

  bool ends_with_missing() const { return codes[size - 1] == kMissingLevel; }

  Buffer<i64> gradients;
  Buffer<i64> hessian_rows;
  Buffer<i64> codes;
  size_t size = 0;
};

/// Fills the empty `levels` with the steps of `running` that add at least `fewest` rows. A level's
/// code is its position there.
BOCAGE_KERNEL(void, list_levels,
              (const LeftSums& running, int count_bits, i64 fewest, Levels& levels));

/// An upper bound on the gain of any set of those steps, found without ordering them.
BOCAGE_KERNEL(double, bound_on_sets,
              (const LeftSums& running, const NodeScan& scan, double extra_l2));

/// What a row of high hessian can count for, towards `CategoryConfig::smoothing`.
inline constexpr double kMostRowsPerRow = 2;

/// The low bits of a level's sort key index `Levels`. The others are the `ordered_bits` of the
/// level's gradient over its hessian.
inline constexpr u64 kLevelIndexMask = 0xffff;

/// Writes a key for each level that is common enough to join a set, and returns their number.
/// `keys` is padded like a Buffer.
BOCAGE_KERNEL(size_t, key_levels,
              (const Levels& levels, const NodeScan& scan, const CategoryConfig& config,
               u64* keys));

/// With n minima, sets minima[i] to the least of keys[i], keys[i + n], keys[i + 2n] and so on.
/// Here and below, each key has the bits of `flip` inverted first.
BOCAGE_KERNEL(void, strided_minima, (std::span<const u64> keys, u64 flip, std::span<u64> minima));

/// Copies the keys up to `limit`, and returns their number. Both arrays are padded.
BOCAGE_KERNEL(size_t, keys_up_to, (std::span<const u64> keys, u64 flip, u64 limit, u64* kept));

}  // namespace bocage
