#include "encode/lookup.h"

#include "base/errors.h"
#include "base/limits.h"

namespace bocage {

std::vector<u64> cell_keys(const Table& table, std::span<const u32> features) {
  if (features.empty() || features.size() > kMaxLookupFeatures) {
    reject("A look-up takes from 1 to ", kMaxLookupFeatures, " features, not ", features.size(),
           ".");
  }
  std::vector<u64> keys(table.rows);
  std::vector<double> codes(table.rows);
  for (const u32 feature : features) {
    if (feature >= table.features) reject("There is no feature ", feature, " to look up.");
    if (table.is_sparse()) {
      for (size_t row = 0; row < table.rows; ++row) codes[row] = table.at(row, feature);
    } else {
      table.columns[feature].read(Range{0, table.rows}, codes.data());
    }
    for (size_t row = 0; row < table.rows; ++row) {
      const bool is_level = codes[row] >= 0 && codes[row] < double(kMaxCategories);
      keys[row] = keys[row] << 16 | (is_level ? u32(codes[row]) + 1 : 0);
    }
  }
  return keys;
}

Lookup::Lookup(std::vector<u32> features, std::span<const u64> keys, std::span<const float> values,
               size_t width)
    : features_(std::move(features)), values_(values.begin(), values.end()), width_(width) {
  if (width == 0 || width > kMaxOutputs || values.size() != keys.size() * width) {
    reject("A look-up has ", values.size(), " values for ", keys.size(), " cells.");
  }
  first_value_.reserve(keys.size());
  for (size_t cell = 0; cell < keys.size(); ++cell) first_value_[keys[cell]] = cell * width;
}

void Lookup::fill(const Table& table, Planes<float> columns) const {
  const std::vector<u64> keys = cell_keys(table, features_);
  for (size_t row = 0; row < table.rows; ++row) {
    const auto found = first_value_.find(keys[row]);
    for (size_t column = 0; column < width_; ++column) {
      columns[column][row] = found == first_value_.end() ? 0 : values_[found->second + column];
    }
  }
}

}  // namespace bocage
