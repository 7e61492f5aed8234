// Sorting rows by score, fast enough to do every round.
#pragma once

#include "base/types.h"

namespace bocage {

struct ScoredRow {
  i64 key;     // math::order_key of the score
  i64 weight;  // negated for a row of the negative class
};

/// Sorts by ascending key, on all threads. Ties end in any order. `spare` is as long as `rows`.
void sort_by_key(std::span<ScoredRow> rows, std::span<ScoredRow> spare);

}  // namespace bocage
