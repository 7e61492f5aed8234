// Sorting up to a few thousand integers without a branch on their values.
//
// A bitonic network makes more comparisons than other sorts, but a register of them at a time.
#pragma once

#include "base/isa.h"
#include "base/types.h"

namespace bocage {

/// The sorts use this many bytes past the end of the keys.
inline constexpr size_t kNetworkPadding = 64;

BOCAGE_KERNEL(void, network_sort_32, (std::span<u32> keys));
BOCAGE_KERNEL(void, network_sort_64, (std::span<u64> keys));

/// Up to this many keys, the network beats a radix sort of two passes.
template <class Key>
size_t most_for_network() {
  constexpr size_t kBytesByIsa[] = {128, 2048, 32768};
  return kBytesByIsa[int(active_isa())] / sizeof(Key) / (sizeof(Key) / 4);
}

}  // namespace bocage
