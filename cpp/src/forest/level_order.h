// Giving a node's categories an order, after which they are scanned like numbers.
#pragma once

#include "base/random.h"
#include "forest/tally.h"

namespace bocage::forest {

/// Up to this many levels, the best subset fits noise no better than a number's best threshold.
inline constexpr size_t kFewLevels = 8;

/// Missing values take part as one more level. Each order returns the entries with ranks for codes.
class LevelOrder {
 public:
  /// Adds up each level's `entries` in one lane. They are borrowed until the next call.
  void load(std::span<const Entry> entries, u32 lane);

  size_t size() const { return level_count_; }

  /// Whether the levels' means differ more than they would if the rows were shuffled, by a margin
  /// of so many standard `deviations`.
  bool levels_differ(const LaneSpread& spread, double deviations) const;

  /// Ranks the levels by their means. For a single target, and for two classes, the best of all
  /// subsets is then a prefix.
  ///
  /// Many levels of a few rows each could be ordered to fit any noise, and would win every split.
  /// So these share their joint mean, and stand among themselves as in `by_hash`.
  std::span<const Entry> by_mean(u64 key);

  /// Ranks the levels by a hash of their codes, which knows nothing of the targets.
  std::span<const Entry> by_hash(u64 key);

  /// Leaves the last order one boundary, drawn at random.
  std::span<const Entry> cut_at_random(RandomStream& random);

  /// The column's codes for the levels whose rank is at most `cut`, or else above it, in
  /// ascending order.
  void list_side(u32 cut, bool at_most, std::vector<u32>& codes) const;

 private:
  /// Level 0 is a placeholder, so that every level has one before it.
  struct Level {
    Cell through;  // the sums up to and including this level
    u32 code;
    u32 rank;
    size_t end;  // of its entries
  };

  Cell sums_of(size_t level) const { return levels_[level].through - levels_[level - 1].through; }

  u64 hash_of(size_t level, u64 key) const;
  std::span<const u64> sort_keys(size_t first, size_t count);
  void append(size_t level);

  std::span<const Entry> entries_;
  std::vector<Level> levels_;
  size_t level_count_ = 0;
  std::vector<u64> keys_;  // each with its level in the low bits
  std::vector<Entry> ordered_;
  size_t ordered_count_ = 0;
  u32 next_rank_ = 0;
};

}  // namespace bocage::forest
