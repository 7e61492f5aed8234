#pragma once

#include "base/types.h"

namespace bocage::forest {

/// The last index up to `last` whose ascending `value_at` is at most `limit`, or `first` if there
/// is none after it. Unlike std::upper_bound it has no branch for random limits to mispredict.
template <class Value, class ValueAt>
size_t last_at_most(size_t first, size_t last, Value limit, const ValueAt& value_at) {
  for (size_t count = last - first + 1; count > 1; count -= count / 2) {
    first += size_t(value_at(first + count / 2) <= limit) * (count / 2);
  }
  return first;
}

}  // namespace bocage::forest
