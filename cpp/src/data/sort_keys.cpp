#include "data/sort_keys.h"

#include "base/radix_sort.h"

namespace bocage {

void sort_keys(std::span<u64> keys, std::span<u64> spare) {
  constexpr size_t kFewestForRadix = 96;
  if (keys.size() < kFewestForRadix) return std::sort(keys.begin(), keys.end());

  // The top 33 bits that vary tell nearly all keys apart, in three passes. The rest is mended
  // below.
  u64 varying = 0;
  for (const u64 key : keys) varying |= key ^ keys[0];
  const int dropped = std::max(0, int(std::bit_width(varying)) - 33);
  const auto prefix = [dropped](u64 key) { return key >> dropped; };
  const u64* sorted =
      radix_sort(keys, spare.data(), varying >> dropped << dropped, [](u64 key) { return key; });
  if (sorted != keys.data()) std::copy_n(sorted, keys.size(), keys.begin());

  for (size_t i = 1; i < keys.size(); ++i) {
    if (keys[i - 1] <= keys[i]) continue;
    const u64 shared = prefix(keys[i]);
    size_t begin = i;
    while (begin > 0 && prefix(keys[begin - 1]) == shared) --begin;
    while (i < keys.size() && prefix(keys[i]) == shared) ++i;
    sort_keys(keys.subspan(begin, i - begin), spare);
  }
}

}  // namespace bocage
