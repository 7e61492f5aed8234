// Splitting on a categorical feature, from the sums of its levels in one node.
//
// With few levels each is tried against the rest. With more, the levels are ordered by the leaf
// value that each would have alone: the best set is then a run from one end of that order.
#pragma once

#include "split/scan.h"

namespace bocage {

/// Missing values take part as one more level.
inline constexpr i32 kMissingLevel = -1;

struct Level {
  FixedSums sums;
  i32 code = 0;
};

/// What a row of high hessian can count for, towards `CategoryConfig::smoothing`.
inline constexpr double kMostRowsPerRow = 2;

/// A level with fewer rows joins no set. A caller may leave such levels out of the search, unless
/// the node has missing values.
inline i64 fewest_rows_in_set(const CategoryConfig& config, size_t level_count) {
  return level_count <= config.max_one_hot
             ? 1
             : i64(std::clamp(std::ceil(config.smoothing / kMostRowsPerRow), 1.0, 0x1p31));
}

/// Keeps its working memory between searches. One for each thread.
class CategorySearch {
 public:
  /// Replaces `best` if the feature has a better split. `levels` are those with rows in the node,
  /// in order of code, with the missing level last; the feature has `level_count` in all.
  void improve(Split& best, const NodeScan& scan, const TreeConfig& config, const OpenNode& node,
               i32 feature, size_t level_count, std::span<const Level> levels);

 private:
  void list_single_levels(std::span<const Level> levels);
  void list_levels_with_missing(std::span<const Level> levels);
  void order_levels(const NodeScan& scan, const CategoryConfig& config,
                    std::span<const Level> levels);
  void append_smallest(size_t count);
  void list_runs(const NodeScan& scan, const CategoryConfig& config, std::span<const Level> levels,
                 size_t absent);
  void add_candidate(FixedSums sums, Range members);

  std::vector<u64> order_;  // sort keys, whose low bits index `levels`
  std::vector<u64> unsorted_;
  std::vector<u64> shortlist_;
  std::vector<u64> sorted_;
  // Each candidate set: its sums, and its members as a run of `order_`.
  std::vector<i64> gradients_;
  std::vector<i64> hessians_;
  std::vector<Range> members_;
};

/// Sorts a few distinct keys by counting the smaller ones, which takes no branches.
BOCAGE_KERNEL(void, sort_by_counting, (std::span<const u64> keys, u64* sorted));

/// With n minima, sets minima[i] to the least of keys[i], keys[i + n], keys[i + 2n] and so on.
BOCAGE_KERNEL(void, strided_minima, (std::span<const u64> keys, std::span<u64> minima));

}  // namespace bocage
