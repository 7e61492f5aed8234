#include "data/sort_keys.h"

#include <array>
#include <bit>
#include <utility>

namespace bocage {
namespace {

constexpr int kDigitBits = 11;
constexpr int kDigits = 3;
constexpr size_t kRadix = size_t{1} << kDigitBits;
constexpr size_t kFewestForRadix = 192;

}  // namespace

void sort_keys(std::span<u64> keys, std::span<u64> spare) {
  if (keys.size() < kFewestForRadix) return std::sort(keys.begin(), keys.end());

  // The top 33 bits of the keys' range tell nearly all of them apart. The rest is mended below.
  u64 lowest = keys[0], highest = keys[0];
  for (const u64 key : keys) {
    lowest = std::min(lowest, key);
    highest = std::max(highest, key);
  }
  const int dropped = std::max(0, int(std::bit_width(highest - lowest)) - kDigits * kDigitBits);
  const auto prefix = [=](u64 key) { return (key - lowest) >> dropped; };

  std::array<std::array<u32, kRadix>, kDigits> positions{};
  for (const u64 key : keys) {
    for (int digit = 0; digit < kDigits; ++digit) {
      ++positions[digit][(prefix(key) >> digit * kDigitBits) % kRadix];
    }
  }
  std::span<u64> from = keys, to = spare.first(keys.size());
  for (int digit = 0; digit < kDigits; ++digit) {
    if (positions[digit][0] == keys.size()) continue;
    u32 start = 0;
    for (u32& position : positions[digit]) start += std::exchange(position, start);
    const int shift = dropped + digit * kDigitBits;
    for (const u64 key : from) to[positions[digit][((key - lowest) >> shift) % kRadix]++] = key;
    std::swap(from, to);
  }
  if (from.data() != keys.data()) std::copy(from.begin(), from.end(), keys.begin());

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
