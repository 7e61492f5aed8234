// Giving a node's categories an order, after which they are scanned like numbers.
#pragma once

#include "base/random.h"
#include "forest/tally.h"

namespace bocage::forest {

class LevelOrder {
 public:
  /// Orders the levels, missing among them, by their mean in one lane. For a single target, and for
  /// two classes, the best of all subsets is then a prefix. The entries' new codes are their ranks.
  ///
  /// Many levels of a few rows each could be ordered to fit any noise, and would win every split.
  /// So these share their joint mean, and stay in the order of their codes.
  std::span<const Entry> by_mean(std::span<const Entry> entries, u32 lane);

  /// Deals the levels into two groups at random, with codes 0 and 1.
  std::span<const Entry> at_random(std::span<const Entry> entries, RandomStream& random);

  /// The column's codes for the levels whose new code is at most `cut`, or else above it, in
  /// ascending order.
  void list_side(u32 cut, bool at_most, std::vector<u32>& codes) const;

 private:
  /// Level 0 is a placeholder, so that every level has one before it.
  struct Level {
    Cell through;  // the sums up to and including this level
    u32 code;
    u32 new_code;
    size_t end;  // of its entries
  };

  void find_levels(std::span<const Entry> entries, u32 lane);
  std::span<const u64> sort_keys(size_t count);
  Entry* append(size_t level, u32 new_code, std::span<const Entry> entries, Entry* next);

  std::vector<Level> levels_;
  size_t level_count_ = 0;
  std::vector<u64> keys_;  // each with its level in the low bits
  std::vector<u32> rare_levels_;
  std::vector<Entry> ordered_;
};

}  // namespace bocage::forest
