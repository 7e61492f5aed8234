// Changing which levels a model knows, without changing where its trees send any of them.
#pragma once

#include <map>

#include "model/ensemble.h"

namespace bocage {

/// For each level of some features, whether a split sends it the other way from missing values.
/// Any other level can count as missing. `level_counts` is by feature.
std::map<i32, std::vector<bool>> named_levels(const Ensemble& ensemble,
                                              const std::map<i32, size_t>& level_counts);

/// From one feature's old codes to its new ones.
struct Recoding {
  std::vector<i32> codes;  // by old code; -1 for a level that is dropped
  std::vector<i32> added;  // of new levels, which the trees have so far seen as missing
};

/// The same model under new codes. A feature that is split by thresholds must keep its order.
Ensemble recoded(Ensemble ensemble, const std::map<i32, Recoding>& recodings);

}  // namespace bocage
