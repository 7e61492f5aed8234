// Splitting on a categorical feature, from the sums of its levels in one node.
//
// With few levels each is tried against the rest. With more, the levels are ordered by the leaf
// value that each would have alone: the best set is then a run from one end of that order.
#pragma once

#include "split/levels.h"

namespace bocage {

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
               i32 feature, size_t level_count, const Levels& levels);

 private:
  void make_room(size_t levels);
  void list_single_levels(const Levels& levels, bool may_join_missing);
  void order_levels(const NodeScan& scan, const CategoryConfig& config, const Levels& levels);
  void select_smallest(std::span<const u64> keys, u64 flip, std::span<u64> smallest);
  bool any_run_reaches(double gain, const NodeScan& scan, const Levels& levels, size_t longest);
  void list_runs(const NodeScan& scan, const CategoryConfig& config, const Levels& levels,
                 size_t longest, size_t absent);
  void add_candidate(FixedSums sums, Range members);
  void name_levels(Range members, const Levels& levels, Split& split) const;

  std::span<u64> order_;  // sort keys, in `keys_` or `ends_`
  Buffer<u64> keys_;
  Buffer<u64> ends_;
  Buffer<u64> shortlist_;
  // Each candidate set: its sums, and its members as a run of `order_`.
  Buffer<i64> gradients_;
  Buffer<i64> hessians_;
  Buffer<Range> members_;
  size_t candidates_ = 0;
};

}  // namespace bocage
