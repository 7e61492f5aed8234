// Derived features: numbers that are looked up by the levels of a few categorical features.
//
// A cell is one combination of levels, among which "missing" counts as a level. Its key holds
// 16 bits for each feature: the level's code plus one, or 0 for a missing value.
#pragma once

#include <unordered_map>

#include "base/table.h"

namespace bocage {

inline constexpr size_t kMaxLookupFeatures = 4;

/// The key of each row's cell.
std::vector<u64> cell_keys(const Table& table, std::span<const u32> features);

class Lookup {
 public:
  /// `values` has `width` numbers for each key.
  Lookup(std::vector<u32> features, std::span<const u64> keys, std::span<const float> values,
         size_t width);

  size_t width() const { return width_; }

  /// Writes `width` columns. A cell that is not listed gives zeros.
  void fill(const Table& table, Planes<float> columns) const;

 private:
  std::vector<u32> features_;
  std::unordered_map<u64, size_t> first_value_;
  std::vector<float> values_;
  size_t width_;
};

}  // namespace bocage
