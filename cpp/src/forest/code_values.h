// The values that a column's codes stand for.
#pragma once

#include <bit>

#include "data/distinct_values.h"

namespace bocage::forest {

/// Codes ascend with the values, and missing values have a code above all others. A column that
/// loses nothing real in float32 is held rounded, so no split can part values that round alike.
class CodeValues {
 public:
  CodeValues() = default;

  /// A code for each level of a categorical column.
  static CodeValues of_levels(DistinctValues column);

  /// A code for each value. Random thresholds need no consecutive codes, and would spend most of
  /// their time looking them up. So for them a column of many values has the bits of its floats for
  /// codes.
  static CodeValues of_numbers(DistinctValues column, bool for_random_thresholds);

  /// A code for each of at most `max_bins` runs of neighbouring values.
  static CodeValues of_bins(DistinctValues column, size_t max_bins);

  u32 missing_code() const { return missing_code_; }

  bool has_bins() const { return !tops_.empty(); }

  bool has_bit_codes() const { return missing_code_ == kMissingBits; }

  bool is_rounded() const { return doubles_.empty(); }

  /// The smallest value of a code.
  double bottom(u32 code) const {
    if (has_bit_codes()) return float_of_bits(code);
    return is_rounded() ? floats_[code] : doubles_[code];
  }

  /// The largest.
  double top(u32 code) const { return has_bins() ? tops_[code] : bottom(code); }

  /// The code of one of the column's values, which is known to be at least `from`.
  u32 code_of(double value, u32 from) const {
    if (has_bit_codes()) return bits_of_float(float(value));
    if (is_rounded()) value = float(value);
    while (from + 1 < missing_code_ && bottom(from + 1) <= value) ++from;
    return from;
  }

  /// The last code from `first` to `last` whose top is at most `value`, or else `first`.
  u32 last_at_most(double value, u32 first, u32 last) const;

 private:
  static constexpr u32 kSign = u32{1} << 31;
  static constexpr u32 kMissingBits = ~u32{0} - 1;

  static u32 bits_of_float(float value) {
    const u32 bits = std::bit_cast<u32>(value);
    return bits & kSign ? 0 - bits : bits | kSign;
  }

  static float float_of_bits(u32 code) {
    return std::bit_cast<float>(code & kSign ? code ^ kSign : 0 - code);
  }

  std::vector<float> floats_;  // at most one of these two is filled
  std::vector<double> doubles_;
  std::vector<double> tops_;
  u32 missing_code_ = 0;
};

}  // namespace bocage::forest
