// Derived features: numbers that are looked up by the levels of a few categorical features.
//
// A key is one combination of levels, among which "missing" counts as a level. A row with a level
// that training did not have has no key.
#pragma once

#include <unordered_map>

#include "base/table.h"

namespace bocage {

inline constexpr size_t kMaxLookupFeatures = 4;

/// The code of a value that is none of a feature's levels. Trees read it as missing.
inline constexpr i32 kUnseenLevel = -2;

/// A key gives each feature an equal share of its bits, for the level's code plus one.
inline constexpr u64 kNoKey = ~u64{0};

/// The most levels of a feature that is one of `features` in a key.
size_t most_levels_in_key(size_t features);

/// The key of each row, or kNoKey.
std::vector<u64> row_keys(const Table& table, std::span<const u32> features);

/// For each key, the code of each feature's level, or -1 for missing.
std::vector<i32> codes_of_keys(std::span<const u64> keys, size_t features);

class Lookup {
 public:
  /// `codes` is laid out as by `codes_of_keys`, and `values` has `width` numbers for each.
  Lookup(std::vector<u32> features, std::span<const i32> codes, std::span<const float> values,
         size_t width);

  size_t width() const { return width_; }

  /// Writes `width` columns. A key that is not listed gives zeros.
  void fill(const Table& table, Planes<float> columns) const;

 private:
  std::vector<u32> features_;
  std::unordered_map<u64, size_t> first_value_;
  std::vector<float> values_;
  size_t width_;
};

}  // namespace bocage
