#include "split/categorical.h"

#include <optional>

#include "base/network_sort.h"
#include "base/ordering.h"
#include "split/rules.h"

namespace bocage {
namespace {

/// Selecting both ends sorts about seven times as many keys as a set may have levels.
constexpr size_t kSetsWorthSorting = 6;

}  // namespace

void CategorySearch::make_room(size_t levels) {
  candidates_ = 0;
  if (keys_.size() >= 3 * levels) return;
  for (Buffer<u64>* keys : {&keys_, &ends_, &shortlist_}) *keys = Buffer<u64>(4 * levels);
  for (Buffer<i64>* sums : {&gradients_, &hessians_}) *sums = Buffer<i64>(4 * levels);
  members_ = Buffer<Range>(4 * levels);
}

void CategorySearch::add_candidate(FixedSums sums, Range members) {
  gradients_[candidates_] = sums.gradient;
  hessians_[candidates_] = sums.hessian_rows;
  members_[candidates_++] = members;
}

void CategorySearch::list_single_levels(const Levels& levels, bool may_join_missing) {
  order_ = keys_.span();
  for (size_t index = 0; index < levels.size; ++index) {
    order_[index] = index;
    add_candidate(levels[index], {index, index + 1});
  }
  if (!may_join_missing || !levels.ends_with_missing()) return;
  const size_t missing = levels.size - 1;
  for (size_t index = 0, place = levels.size; index < missing; ++index, place += 2) {
    order_[place] = index;
    order_[place + 1] = missing;
    add_candidate(levels[index] + levels[missing], {place, place + 2});
  }
}

void CategorySearch::order_levels(const NodeScan& scan, const CategoryConfig& config,
                                  const Levels& levels) {
  order_ = {keys_.data(), key_levels(levels, scan, config, keys_.data())};
  if (order_.size() / kSetsWorthSorting <= config.max_set) return network_sort_64(order_);

  // Only the two ends are ever used. The largest keys are the smallest of their complements.
  const std::span<u64> ends(ends_.data(), 2 * config.max_set), high = ends.last(config.max_set);
  select_smallest(order_, 0, ends.first(config.max_set));
  select_smallest(order_, ~u64{0}, high);
  std::reverse(high.begin(), high.end());
  order_ = ends;
}

/// Finds the n smallest keys without sorting all of them. It cuts the keys into 2n groups, and
/// takes the n-th smallest of the groups' minima as a limit. At least n keys are within that
/// limit, and seldom many more, so only those are sorted.
void CategorySearch::select_smallest(std::span<const u64> keys, u64 flip, std::span<u64> smallest) {
  if (smallest.empty()) return;
  const std::span<u64> minima(shortlist_.data(), 2 * smallest.size());
  strided_minima(keys, flip, minima);
  network_sort_64(minima);
  const u64 limit = minima[smallest.size() - 1];
  network_sort_64({shortlist_.data(), keys_up_to(keys, flip, limit, shortlist_.data())});
  for (size_t i = 0; i < smallest.size(); ++i) smallest[i] = shortlist_[i] ^ flip;
}

/// Tries the runs without the rules of `list_runs`, whose branches cost more than the scan.
bool CategorySearch::any_run_reaches(double gain, const NodeScan& scan, const Levels& levels,
                                     size_t longest) {
  const std::span<const u64> order = order_;
  i64 *gradients = gradients_.data(), *hessians = hessians_.data();
  FixedSums front, back;
  for (size_t i = 0; i < longest; ++i) {
    front = front + levels[order[i] & kLevelIndexMask];
    back = back + levels[order[order.size() - 1 - i] & kLevelIndexMask];
    gradients[2 * i] = front.gradient;
    gradients[2 * i + 1] = back.gradient;
    hessians[2 * i] = front.hessian_rows;
    hessians[2 * i + 1] = back.hessian_rows;
  }
  return best_boundary(scan, {gradients, hessians, 2 * longest}, 0, gain).found();
}

void CategorySearch::list_runs(const NodeScan& scan, const CategoryConfig& config,
                               const Levels& levels, size_t longest, size_t absent) {
  const size_t count = order_.size();
  const i64 most_rows = scan.scale.rows(scan.total) - config.min_group_rows;
  for (const bool from_front : {true, false}) {
    FixedSums sums;
    i64 rows_at_last = 0;
    for (size_t length = 1; length <= longest; ++length) {
      const u64 key = order_[from_front ? length - 1 : count - length];
      const FixedSums next = levels[key & kLevelIndexMask];
      const bool is_at_zero = (key & ~kLevelIndexMask) == (ordered_bits(0.0) & ~kLevelIndexMask);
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

/// As in LightGBM, an unseen level goes with those that the split does not name.
void CategorySearch::name_levels(Range members, const Levels& levels, Split& split) const {
  split.missing_left = false;
  split.categories.reserve(members.size());
  for (size_t i = members.begin; i < members.end; ++i) {
    const auto code = i32(levels.codes[order_[i] & kLevelIndexMask]);
    if (code == kMissingLevel) {
      split.missing_left = true;
    } else {
      split.categories.push_back(code);
    }
  }
  std::sort(split.categories.begin(), split.categories.end());
  if (!split.categories.empty()) return;
  // A split of the missing values from all others needs a set: name those others instead.
  split.categories.assign(levels.codes.data(), levels.codes.data() + levels.size - 1);
  std::swap(split.left, split.right);
  split.missing_left = false;
}

void CategorySearch::improve(Split& best, const NodeScan& node_scan, const TreeConfig& config,
                             const OpenNode& node, i32 feature, size_t level_count,
                             const Levels& levels) {
  const CategoryConfig& rules = config.categories;
  const bool one_hot = level_count <= rules.max_one_hot;
  if (levels.size == 0 || (!one_hot && node.sums.rows / 2 < rules.min_group_rows)) return;
  make_room(levels.size);
  std::optional<NodeScan> with_l2;
  if (!one_hot && rules.l2 > 0) with_l2 = node_scan.with_extra_l2(rules.l2);
  const NodeScan& scan = with_l2 ? *with_l2 : node_scan;
  if (one_hot) {
    // XGBoost's missing values are no level of their own, so they may join the one that is split
    // off.
    list_single_levels(levels, rules.counts_absent);
  } else {
    order_levels(scan, rules, levels);
    const size_t present = levels.size - levels.ends_with_missing();
    const size_t absent = rules.counts_absent ? level_count - present : 0;
    // Past the middle a run is the complement of one from the other end, but for the absent levels.
    const size_t longest =
        std::min(rules.max_set, absent > 0 ? order_.size() : (order_.size() + 1) / 2);
    if (!any_run_reaches(best.gain, scan, levels, longest)) return;
    list_runs(scan, rules, levels, longest, absent);
  }
  if (candidates_ == 0) return;

  const LeftSums candidates{gradients_.data(), hessians_.data(), candidates_};
  const Range tried = candidates_to_try(candidates_, config.random_thresholds, node.key, feature);
  const Boundary boundary = best_boundary(scan, candidates.slice(tried), 0, best.gain);
  if (!boundary.found() || !beats(boundary.gain, feature, best)) return;
  const size_t winner = tried.begin + boundary.position;
  best = scan.split_at(feature, boundary.gain, candidates[winner]);
  name_levels(members_[winner], levels, best);
}

}  // namespace bocage
