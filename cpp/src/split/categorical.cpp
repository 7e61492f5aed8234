#include "split/categorical.h"

#include "base/ordering.h"
#include "split/rules.h"

namespace bocage {
namespace {

constexpr u64 kIndexMask = 0xffff;
constexpr size_t kMostForCountingSort = 160;

void sort_into(std::span<const u64> keys, std::vector<u64>& sorted) {
  sorted.assign(keys.begin(), keys.end());
  if (keys.size() <= kMostForCountingSort) return sort_by_counting(keys, sorted.data());
  std::sort(sorted.begin(), sorted.end());
}

}  // namespace

void CategorySearch::add_candidate(FixedSums sums, Range members) {
  gradients_[members_.size()] = sums.gradient;
  hessians_[members_.size()] = sums.hessian_rows;
  members_.push_back(members);
}

void CategorySearch::list_single_levels(std::span<const Level> levels) {
  order_.clear();
  for (size_t index = 0; index < levels.size(); ++index) {
    order_.push_back(index);
    add_candidate(levels[index].sums, {index, index + 1});
  }
}

void CategorySearch::list_levels_with_missing(std::span<const Level> levels) {
  if (levels.back().code != kMissingLevel) return;
  const size_t missing = levels.size() - 1;
  for (size_t index = 0; index < missing; ++index) {
    order_.insert(order_.end(), {index, missing});
    add_candidate(levels[index].sums + levels[missing].sums, {order_.size() - 2, order_.size()});
  }
}

void CategorySearch::order_levels(const NodeScan& scan, const CategoryConfig& config,
                                  std::span<const Level> levels) {
  unsorted_.resize(levels.size());
  // Without smoothing, levels are ordered by their regularised leaf value.
  const double prior = config.smoothing > 0 ? config.smoothing : scan.penalty.l2;
  // A level whose rows have little hessian is already predicted near 0 or 1, often by chance, and
  // picking it again only overfits. So its rows count for less, down to a quarter each, and
  // those of an uncertain level for more.
  const NodeSums total = scan.scale.real(scan.total);
  const double rows_per_hessian =
      double(total.rows) / std::max(total.hessian, scan.scale.hessian_step);
  // XGBoost puts a level that is too light for a leaf at 0, among those that the node lacks.
  const double least_hessian = config.counts_absent ? scan.penalty.min_child_hessian : 0;
  size_t count = 0;
  for (size_t index = 0; index < levels.size(); ++index) {
    const NodeSums sums = scan.scale.real(levels[index].sums);
    const bool is_light = sums.hessian < least_hessian - scan.scale.hessian_step;
    const double ratio =
        is_light ? 0 : sums.gradient / std::max(sums.hessian + prior, scan.scale.hessian_step);
    unsorted_[count] = (ordered_bits(ratio) & ~kIndexMask) | index;
    const double rows = double(sums.rows);
    count += std::clamp(sums.hessian * rows_per_hessian + 0.5, rows / 4, rows * kMostRowsPerRow) >=
             config.smoothing;
  }
  unsorted_.resize(count);
  if (count <= kMostForCountingSort || count / 2 <= config.max_set)
    return sort_into(unsorted_, order_);

  // Only the two ends are ever used. The largest keys are the smallest of their complements.
  order_.clear();
  append_smallest(config.max_set);
  for (u64& key : unsorted_) key = ~key;
  append_smallest(config.max_set);
  const std::span<u64> high = std::span(order_).subspan(config.max_set);
  for (u64& key : high) key = ~key;
  std::reverse(high.begin(), high.end());
}

/// Appends the `count` smallest keys to `order_` without sorting all of them. It cuts the keys into
/// 2 * count groups, and takes the `count`-th smallest of the groups' minima as a limit. At least
/// `count` keys are within that limit, and seldom many more, so only those are sorted.
void CategorySearch::append_smallest(size_t count) {
  if (count == 0) return;
  shortlist_.resize(unsorted_.size());
  const std::span<u64> minima(shortlist_.data(), 2 * count);
  strided_minima(unsorted_, minima);
  sort_into(minima, sorted_);
  const u64 limit = sorted_[count - 1];
  size_t kept = 0;
  for (const u64 key : unsorted_) {
    shortlist_[kept] = key;
    kept += key <= limit;
  }
  sort_into({shortlist_.data(), kept}, sorted_);
  order_.insert(order_.end(), sorted_.begin(), sorted_.begin() + std::ptrdiff_t(count));
}

void CategorySearch::list_runs(const NodeScan& scan, const CategoryConfig& config,
                               std::span<const Level> levels, size_t absent) {
  // Past the middle a run is the complement of one from the other end, but for the absent levels.
  const size_t count = order_.size(),
               longest = std::min(config.max_set, absent > 0 ? count : (count + 1) / 2);
  const i64 most_rows = scan.scale.rows(scan.total) - config.min_group_rows;
  for (const bool from_front : {true, false}) {
    FixedSums sums;
    i64 rows_at_last = 0;
    for (size_t length = 1; length <= longest; ++length) {
      const u64 key = order_[from_front ? length - 1 : count - length];
      const FixedSums next = levels[key & kIndexMask].sums;
      const bool is_at_zero = (key & ~kIndexMask) == (ordered_bits(0.0) & ~kIndexMask);
      const bool is_past_zero = !is_at_zero && (next.gradient > 0) == from_front;
      // Absent levels stand at 0, so they belong with a run that passes it. They go there if the
      // split names the other side, which the run from the other end does.
      const bool has_complement = absent > 0 && count - length <= config.max_set;
      if (is_past_zero && (has_complement || length + absent > config.max_set)) break;
      sums += next;
      const i64 rows = scan.scale.rows(sums);
      if (rows > most_rows) break;
      if (rows - rows_at_last < config.min_group_rows || !scan.fits(sums)) continue;
      rows_at_last = rows;
      add_candidate(sums, from_front ? Range{0, length} : Range{count - length, count});
    }
  }
}

void CategorySearch::improve(Split& best, const NodeScan& node_scan, const TreeConfig& config,
                             const OpenNode& node, i32 feature, size_t level_count,
                             std::span<const Level> levels) {
  if (levels.empty()) return;
  members_.clear();
  if (const size_t most = 2 * levels.size() + kScanPadding; gradients_.size() < most) {
    gradients_.resize(most);
    hessians_.resize(most);
  }
  const bool one_hot = level_count <= config.categories.max_one_hot;
  const NodeScan scan = node_scan.with_extra_l2(one_hot ? 0 : config.categories.l2);
  if (one_hot) {
    list_single_levels(levels);
    // XGBoost's missing values are no level of their own, and so may join the one that is split
    // off.
    if (config.categories.counts_absent) list_levels_with_missing(levels);
  } else {
    order_levels(scan, config.categories, levels);
    const size_t present = levels.size() - (levels.back().code == kMissingLevel);
    list_runs(scan, config.categories, levels,
              config.categories.counts_absent ? level_count - present : 0);
  }
  if (members_.empty()) return;

  const LeftSums candidates{gradients_.data(), hessians_.data(), members_.size()};
  const Range tried =
      candidates_to_try(members_.size(), config.random_thresholds, node.key, feature);
  const Boundary boundary = best_boundary(scan, candidates.slice(tried), 0, best.gain);
  if (!boundary.found() || !beats(boundary.gain, feature, best)) return;
  const size_t winner = tried.begin + boundary.position;
  Split split = scan.split_at(feature, boundary.gain, candidates[winner]);

  // As in LightGBM, an unseen level goes with those that the split does not name.
  split.missing_left = false;
  for (size_t i = members_[winner].begin; i < members_[winner].end; ++i) {
    const i32 code = levels[order_[i] & kIndexMask].code;
    if (code == kMissingLevel) {
      split.missing_left = true;
    } else {
      split.categories.push_back(code);
    }
  }
  std::sort(split.categories.begin(), split.categories.end());
  // A split of the missing values from all others needs a set: name those others instead.
  if (split.categories.empty()) {
    for (const Level& level : levels.first(levels.size() - 1))
      split.categories.push_back(level.code);
    std::swap(split.left, split.right);
    split.missing_left = false;
  }
  best = std::move(split);
}

}  // namespace bocage
