// The sizes past which input is refused.
#pragma once

#include "base/types.h"

namespace bocage {

inline constexpr size_t kMaxRows = 1'000'000'000;  // over all ranks
inline constexpr size_t kMaxFeatures = 10'000'000;
inline constexpr size_t kMaxOutputs = 100'000;
inline constexpr size_t kMaxBins = 65'535;        // one more code is kept for missing values
inline constexpr size_t kMaxCategories = 65'534;  // rarer levels count as missing
inline constexpr size_t kMaxDepth = 1'000'000;
inline constexpr size_t kMaxThreads = 1'024;

}  // namespace bocage
