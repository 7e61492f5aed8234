#pragma once

#include "base/types.h"

namespace bocage {

/// A radix sort for `ordered_bits` keys. `spare` is working memory of the same size.
void sort_keys(std::span<u64> keys, std::span<u64> spare);

}  // namespace bocage
