#include "base/network_sort.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

namespace {

template <class V>
inline void order(V& low, V& high) {
  const V smaller = low < high ? low : high;
  high = low < high ? high : low;
  low = smaller;
}

/// Of each pair of partners, the lower lane takes from the first vector and the upper from the
/// second.
template <size_t kBits, size_t kWidth>
struct LowerFromFirst {
  static constexpr size_t of(size_t lane) { return lane < (lane ^ kBits) ? lane : lane + kWidth; }
};

/// Orders each lane with the one whose number differs in `kBits`.
template <size_t kBits, class V>
inline V order_lanes(V keys) {
  V others = shuffle<Partner<kBits>>(keys, keys);
  order(keys, others);
  return shuffle<LowerFromFirst<kBits, kLanesOf<V>>>(keys, others);
}

/// Sorts each run of `kRun` lanes that rises and then falls, or is a rotation of such a run.
template <size_t kRun, class V>
inline V merge_lanes(V keys) {
  if constexpr (kRun > 1) keys = merge_lanes<kRun / 2>(order_lanes<kRun / 2>(keys));
  return keys;
}

template <size_t kRun, class V>
inline V sort_lanes(V keys) {
  if constexpr (kRun > 1) {
    keys = merge_lanes<kRun / 2>(order_lanes<kRun - 1>(sort_lanes<kRun / 2>(keys)));
  }
  return keys;
}

/// Every step puts the smaller key first. So the keys past the end can be taken to be the largest,
/// and the steps that involve them left out.
template <class Key>
void sort(std::span<Key> all) {
  constexpr size_t kWidth = kLanes<Key>;
  using Keys = Vector<Key>;
  Key* keys = all.data();
  const size_t count = all.size();
  Keys places = lane_numbers<Key>();
  for (size_t i = 0; i < count; i += kWidth, places += Key{kWidth}) {
    store(keys + i, sort_lanes<kWidth>(places < Key(count) ? load(keys + i) : ~Keys{}));
  }
  const auto order_at = [keys](size_t first, size_t second, Keys high) {
    Keys low = load(keys + first);
    order(low, high);
    store(keys + first, low);
    store(keys + second, high);
  };
  for (size_t half = kWidth; half < count; half *= 2) {
    // The next place at or after `i` that lies in the upper half of a run of 2 * gap.
    const auto upper = [](size_t i, size_t gap) { return i | gap; };
    // Two sorted halves meet as mirror images.
    for (size_t i = half; i < count; i = upper(i + kWidth, half)) {
      const Keys high = load(keys + i);
      order_at(i ^ (2 * half - kWidth), i, shuffle<Partner<kWidth - 1>>(high, high));
    }
    for (size_t gap = half / 2; gap >= kWidth; gap /= 2) {
      for (size_t i = gap; i < count; i = upper(i + kWidth, gap)) {
        order_at(i - gap, i, load(keys + i));
      }
    }
    for (size_t i = 0; i < count; i += kWidth) store(keys + i, merge_lanes<kWidth>(load(keys + i)));
  }
}

}  // namespace

void network_sort_32(std::span<u32> keys) { sort(keys); }

void network_sort_64(std::span<u64> keys) { sort(keys); }

BOCAGE_SIMD_END
