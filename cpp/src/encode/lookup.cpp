#include "encode/lookup.h"

#include "base/errors.h"
#include "base/limits.h"

namespace bocage {
namespace {

size_t bits_per_code(size_t features) {
  if (features == 0 || features > kMaxLookupFeatures) {
    reject("A look-up takes from 1 to ", kMaxLookupFeatures, " features, not ", features, ".");
  }
  return std::min<size_t>(31, 63 / features);  // the top bit is left for kNoKey
}

u64 with_code(u64 key, double code, size_t bits) {
  if (key == kNoKey || code == kUnseenLevel || code >= double((u64{1} << bits) - 1)) return kNoKey;
  return key << bits | (code >= 0 ? u64(code) + 1 : 0);
}

}  // namespace

size_t most_levels_in_key(size_t features) { return (size_t{1} << bits_per_code(features)) - 1; }

std::vector<u64> row_keys(const Table& table, std::span<const u32> features) {
  const size_t bits = bits_per_code(features.size());
  std::vector<u64> keys(table.rows);
  std::vector<double> codes(table.rows);
  for (const u32 feature : features) {
    if (feature >= table.features) reject("There is no feature ", feature, " to look up.");
    if (table.is_sparse()) {
      for (size_t row = 0; row < table.rows; ++row) codes[row] = table.at(row, feature);
    } else {
      table.columns[feature].read(Range{0, table.rows}, codes.data());
    }
    for (size_t row = 0; row < table.rows; ++row)
      keys[row] = with_code(keys[row], codes[row], bits);
  }
  return keys;
}

std::vector<i32> codes_of_keys(std::span<const u64> keys, size_t features) {
  const size_t bits = bits_per_code(features);
  std::vector<i32> codes;
  for (const u64 key : keys) {
    for (size_t after = features; after-- > 0;) {
      codes.push_back(i32(key >> after * bits & most_levels_in_key(features)) - 1);
    }
  }
  return codes;
}

Lookup::Lookup(std::vector<u32> features, std::span<const i32> codes, std::span<const float> values,
               size_t width)
    : features_(std::move(features)), values_(values.begin(), values.end()), width_(width) {
  const size_t bits = bits_per_code(features_.size()), count = codes.size() / features_.size();
  if (width == 0 || width > kMaxOutputs || values.size() != count * width) {
    reject("A look-up has ", values.size(), " values for ", count, " keys.");
  }
  first_value_.reserve(count);
  for (size_t entry = 0; entry < count; ++entry) {
    u64 key = 0;
    for (const i32 code : codes.subspan(entry * features_.size(), features_.size())) {
      key = with_code(key, code, bits);
    }
    if (key == kNoKey) reject("A key of a look-up has a code that no level can have.");
    first_value_[key] = entry * width;
  }
}

void Lookup::fill(const Table& table, Planes<float> columns) const {
  const std::vector<u64> keys = row_keys(table, features_);
  for (size_t row = 0; row < table.rows; ++row) {
    const auto found = first_value_.find(keys[row]);
    for (size_t column = 0; column < width_; ++column) {
      columns[column][row] = found == first_value_.end() ? 0 : values_[found->second + column];
    }
  }
}

}  // namespace bocage
