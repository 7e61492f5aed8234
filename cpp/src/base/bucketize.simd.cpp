// The upper levels of the cut tree are searched a vector of values at a time. Levels too long for
// a few registers are searched one value at a time, with many values in flight.
#include "base/bucketize.h"

#include "base/permute.h"

BOCAGE_SIMD_BEGIN

namespace {

constexpr size_t kRun = 256;
constexpr size_t kVectorsInFlight = kVectorBytes / 8;

template <class Real>
constexpr u32 kVectorLevels = kVectorBytes == 64   ? 8
                              : kVectorBytes == 32 ? (sizeof(Real) == 4 ? 6 : 4)
                                                   : 0;

/// `places` count from the left end of their level.
template <u32 Level, class Real>
[[gnu::always_inline]] inline void descend_vectors(const Real* pivots, u32 levels,
                                                   const Real* values,
                                                   Vector<LaneIndex<Real>>* places) {
  if constexpr (Level < kVectorLevels<Real>) {
    if (Level == levels) return;
    constexpr size_t kWidth = size_t{1} << Level;
    for (size_t v = 0; v < kVectorsInFlight; ++v) {
      const auto above =
          permute<kWidth>(pivots + kWidth, places[v]) < load(values + v * kLanes<Real>);
      const auto left = places[v] + places[v];
      places[v] = kVectorBytes == 64 ? (above ? left + 1 : left) : left - above;
    }
    descend_vectors<Level + 1>(pivots, levels, values, places);
  }
}

template <u32 Steps, class Key>
[[gnu::noinline]] void descend_scalars(const Key* pivots, const Key* keys, size_t count,
                                       Key* nodes) {
  for (size_t i = 0; i < count; ++i) {
    size_t node = nodes[i];
    const Key key = keys[i];
    for (u32 step = 0; step < Steps; ++step) {
      size_t left = 2 * node;
      // Hiding the value gets an add with carry, and no emulated gathers, out of the compiler.
      __asm__("" : "+r"(left));
      node = left + (pivots[node] < key);
    }
    nodes[i] = Key(node);
  }
}

/// `values` must be readable for kRun numbers.
template <class Real, class Bin>
void search_run(const CutSearch& cuts, const CutTree<Real>& tree, const Real* values, size_t count,
                Bin* bins) {
  alignas(64) Key<Real> nodes[kRun];
  u32 level = std::min(cuts.levels, kVectorLevels<Real>);
  for (size_t i = 0; i < count; i += kVectorsInFlight * kLanes<Real>) {
    Vector<LaneIndex<Real>> places[kVectorsInFlight] = {};
    descend_vectors<0>(tree.pivots.data(), level, values + i, places);
    for (size_t v = 0; v < kVectorsInFlight; ++v) {
      store(nodes + i + v * kLanes<Real>, places[v] + (1 << level));
    }
  }
  if (level < cuts.levels) {
    alignas(64) Key<Real> keys[kRun];
    for (size_t i = 0; i < count; ++i) keys[i] = unsigned_key(values[i]);
    for (; level + 4 <= cuts.levels; level += 4) {
      descend_scalars<4>(tree.keys.data(), keys, count, nodes);
    }
    if (cuts.levels - level == 3) descend_scalars<3>(tree.keys.data(), keys, count, nodes);
    if (cuts.levels - level == 2) descend_scalars<2>(tree.keys.data(), keys, count, nodes);
    if (cuts.levels - level == 1) descend_scalars<1>(tree.keys.data(), keys, count, nodes);
  }
  const Key<Real> first_leaf = Key<Real>{1} << cuts.levels, missing = cuts.missing_bin;
  for (size_t i = 0; i < count; ++i) {
    const Key<Real> bin = nodes[i] - first_leaf;
    nodes[i] = values[i] == values[i] ? bin : missing;
  }
  for (size_t i = 0; i < count; ++i) bins[i] = Bin(nodes[i]);
}

template <class Real, class Bin>
void search(const CutSearch& cuts, const CutTree<Real>& tree, std::span<const Real> values,
            Bin* bins) {
  size_t done = 0;
  for (; done + kRun <= values.size(); done += kRun) {
    search_run(cuts, tree, values.data() + done, kRun, bins + done);
  }
  if (const size_t rest = values.size() - done; rest > 0) {
    alignas(64) Real padded[kRun];
    std::copy_n(values.data() + done, rest, padded);
    std::fill(padded + rest, padded + round_up(rest, kVectorsInFlight * kLanes<Real>), Real{0});
    search_run(cuts, tree, padded, rest, bins + done);
  }
}

}  // namespace

void floats_to_bytes(const CutSearch& cuts, std::span<const float> values, u8* bins) {
  search(cuts, cuts.floats, values, bins);
}

void doubles_to_bytes(const CutSearch& cuts, std::span<const double> values, u8* bins) {
  search(cuts, cuts.doubles, values, bins);
}

void doubles_to_words(const CutSearch& cuts, std::span<const double> values, u16* bins) {
  search(cuts, cuts.doubles, values, bins);
}

BOCAGE_SIMD_END
