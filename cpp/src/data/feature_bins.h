// How one feature's values map to bins.
#pragma once

#include "base/types.h"

namespace bocage {

/// A number's bin is the count of cuts below it, and a category's bin is its code. Missing values
/// have the bin after the last of those.
struct FeatureBins {
  std::vector<double> cuts;           // ascending; the thresholds that a tree can use
  u32 categories = 0;                 // 0 for a numeric feature
  bool has_missing = false;           // in the training rows of any rank
  bool is_lossless = false;           // every value has a bin of its own
  bool fits_float32 = false;          // every value is known to
  bool missing_is_zero = false;       // NaN has the bin of 0
  u32 common_bin = 0;                 // the fullest bin
  float common_share = 0;             // and an estimate of its share of the rows
  u32 most_split_off = 0;             // a bound on the rows in a split's smaller child
  bool starts_with_sentinel = false;  // the first bin is one value that stands apart, such as -999
  bool ends_with_sentinel = false;

  bool is_categorical() const { return categories > 0; }

  u32 missing_bin() const { return is_categorical() ? categories : u32(cuts.size()) + 1; }

  /// The number of bins that training rows fall in.
  u32 size() const { return missing_bin() + has_missing; }

  u32 bin_of(double value) const {
    if (is_categorical()) return value >= 0 && value < categories ? u32(value) : categories;
    if (value != value) return missing_is_zero ? bin_of(0) : missing_bin();
    return u32(std::lower_bound(cuts.begin(), cuts.end(), value) - cuts.begin());
  }

  /// Chooses among cuts that divide a node alike, since it has no rows between them. The middle one
  /// shares out the empty bins, but their values have nothing in common with a sentinel.
  double cut_among(size_t first, size_t last) const {
    if (starts_with_sentinel && first == 0) return cuts[first];
    if (ends_with_sentinel && last + 1 == cuts.size()) return cuts[last];
    return cuts[(first + last) / 2];
  }
};

}  // namespace bocage
