// Giving a node's categories an order, after which they are scanned like numbers.
#pragma once

#include <optional>

#include "base/random.h"
#include "forest/node_sorter.h"

namespace bocage::forest {

/// Up to this many levels, the best subset fits noise no better than a number's best threshold.
inline constexpr size_t kFewLevels = 8;

/// The key of a random order of levels. Without one they keep their order by code, which is the
/// order in which their names sort.
using Shuffle = std::optional<u64>;

/// What a node's targets say about the levels of a column.
struct LevelEffects {
  bool levels_differ = false;
  bool levels_dominate = false;  // they explain so much that even one row tells its level's mean
  bool neighbours_are_alike = false;  // in code, as with postcodes
  bool code_order_suffices = false;   // neighbours share most of what sets a level apart
};

/// Missing values take part as one more level. Each order returns the entries with each level's
/// position in place of its code.
class LevelOrder {
 public:
  /// Adds up each level's `entries` in some outputs. They are borrowed until the next call.
  void load(std::span<const Entry> entries, OutputSet outputs);

  size_t size() const { return level_count_; }

  /// Levels differ if their means do so more than they would if the rows were shuffled, by a margin
  /// of so many standard `deviations`.
  LevelEffects test(const OutputSpread& spread, double deviations) const;

  /// Orders the levels by their means. For a single target, and for two classes, the best of all
  /// subsets is then a prefix.
  ///
  /// Many levels of a few rows each could be ordered to fit any noise, and would win every split.
  /// So `pools_rare` pools them: they stand together at the mean of all their rows, and among
  /// themselves in the order of `without_targets`.
  std::span<const Entry> by_mean(Shuffle shuffle, bool pools_rare);

  /// Orders the levels by their codes, or by a hash of those.
  std::span<const Entry> without_targets(Shuffle shuffle);

  /// Merges the levels on each side of a random boundary in the last order, so that a scan has
  /// only that one to try.
  std::span<const Entry> cut_at_random(RandomStream& random);

  /// The column's codes for the levels whose position is at most `cut`, or else above it, in
  /// ascending order.
  void list_side(u32 cut, bool at_most, std::vector<u32>& codes) const;

  /// Adds to such a list each code below `missing` that the node has not seen, if the nearest one
  /// that it has seen is listed. The list stays as it is if it would grow past `most`.
  void add_neighbours(u32 missing, size_t most, std::vector<u32>& codes);

 private:
  /// Level 0 is a placeholder, so that every level has one before it.
  struct Level {
    LabelSums through;  // the sums up to and including this level
    u32 code;
    u32 position;
    size_t end;  // of its entries
  };

  LabelSums sums_of(size_t level) const {
    return levels_[level].through - levels_[level - 1].through;
  }

  std::span<const u64> sort_keys(size_t first, size_t count);
  void append(size_t level);
  void append_all(size_t first, size_t count, Shuffle shuffle);

  std::span<const Entry> entries_;
  std::vector<Level> levels_;
  size_t level_count_ = 0;
  std::vector<u64> keys_;  // each with its level in the low bits
  std::vector<Range> code_runs_;
  std::vector<Entry> ordered_;
  size_t ordered_count_ = 0;
  u32 next_position_ = 0;
};

}  // namespace bocage::forest
