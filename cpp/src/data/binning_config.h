#pragma once

#include <map>

#include "base/types.h"

namespace bocage {

struct BinningConfig {
  size_t max_bins = 255;  // for a feature's values; at 256, its missing values take one of them
  size_t min_bin_rows = 1;
  size_t sample_rows = 200'000;  // quantiles come from this many rows
  u64 seed = 0;
  std::vector<size_t> max_bins_by_feature{};            // in place of `max_bins`; empty for none
  std::map<size_t, std::vector<double>> forced_cuts{};  // of some features, ascending
  bool missing_is_zero = false;                         // in numeric features

  size_t max_bins_of(size_t feature) const {
    return max_bins_by_feature.empty() ? max_bins : max_bins_by_feature[feature];
  }
};

}  // namespace bocage
