// Giving a node's categories an order, after which they are scanned like numbers.
#pragma once

#include "base/random.h"
#include "forest/tally.h"

namespace bocage::forest {

class LevelOrder {
 public:
  /// Orders the levels, missing among them, by their mean in one lane. For a single target, and for
  /// two classes, the best of all subsets is then a prefix. The entries' new codes are their ranks.
  std::span<const Entry> by_mean(std::span<const Entry> entries, u32 lane);

  /// Deals the levels into two groups at random, with codes 0 and 1.
  std::span<const Entry> at_random(std::span<const Entry> entries, RandomStream& random);

  /// The column's codes for the levels whose new code is at most `cut`, or else above it.
  void list_side(u32 cut, bool at_most, std::vector<u32>& codes) const;

 private:
  struct Level {
    Cell sum;
    double key;
    u32 code;
    u32 new_code;
    Range entries;
  };

  void find_levels(std::span<const Entry> entries, u32 lane);
  void pool_rare_levels();
  void sort_levels();
  std::span<const Entry> rewrite(std::span<const Entry> entries);

  std::vector<Level> levels_;
  std::vector<Level> unsorted_;
  std::vector<u64> keys_;
  std::vector<Entry> ordered_;
};

}  // namespace bocage::forest
