// The rules that decide a model where the gain does not. Every search takes them from here, so
// histograms, sorted columns and categories agree, however threads and ranks divide the features.
#pragma once

#include "base/random.h"
#include "split/split.h"

namespace bocage {

/// Whether a split of `feature` with this gain replaces `best`.
///
/// Between features, a tie goes to the lower feature. Within a feature the earlier offer stands, so
/// a search must offer its splits in this order: thresholds from low to high with missing values on
/// the right, and then the same with missing values on the left.
inline bool beats(double gain, i32 feature, const Split& best) {
  return gain > best.gain || (gain == best.gain && feature < best.feature);
}

/// Merges another searcher's winners, one for each node, into `best`, and may move from them.
/// No feature has two searchers, so the order of merging does not matter.
inline void merge_winners(std::span<Split> best, std::span<Split> offered) {
  for (size_t node = 0; node < best.size(); ++node) {
    Split& split = offered[node];
    if (beats(split.gain, split.feature, best[node])) best[node] = std::move(split);
  }
}

/// Which of a feature's `count` candidate splits a node tries: all, or with `random_thresholds` one
/// that depends only on the node's key and the feature.
inline Range candidates_to_try(size_t count, bool random_thresholds, u64 node_key, size_t feature) {
  if (!random_thresholds) return {0, count};
  const size_t drawn = RandomStream(derive_key(node_key, feature)).below(u32(count));
  return {drawn, drawn + 1};
}

/// The side for missing values at a numeric split whose node had none: the child with more rows,
/// and the right one if they are equal.
inline bool unseen_missing_goes_left(i64 left_rows, i64 right_rows) {
  return left_rows > right_rows;
}

}  // namespace bocage
