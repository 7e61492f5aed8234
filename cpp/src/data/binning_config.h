#pragma once

#include "base/types.h"

namespace bocage {

struct BinningConfig {
  size_t max_bins = 255;  // for a feature's values; at 256, its missing values take one of them
  size_t min_bin_rows = 1;
  size_t sample_rows = 200'000;  // quantiles come from this many rows
  u64 seed = 0;
};

}  // namespace bocage
