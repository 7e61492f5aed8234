// The criterion of absolute error, under which a side predicts its weighted median.
//
// No sums give a median. So a node ranks its targets once, and each label becomes an output of its
// own, by which the scan's entries name it. A Fenwick tree over the ranks holds the rows that have
// moved left, and finds either side's median in log n steps. With m a side's median, W its weight
// and S its weighted sum, and W', S' the same for its rows below m, the side's error is
//
//   S - 2 S' + m (2 W' - W)
#pragma once

#include "forest/criteria.h"

namespace bocage::forest {

/// The median of one target over some rows. If two values have equal claim, it is their midpoint.
double median_target(std::span<const BagRow> rows, const ForestTargets& targets, size_t column);

/// A node's targets in order, and which of them are on the left of a split.
class RankedTargets {
 public:
  explicit RankedTargets(const ForestTargets& targets) : targets_(targets) {}

  /// Ranks the node that `labels` holds, and gives its labels new outputs and amounts. An amount
  /// then grows with the rank, so that outliers do not decide the order of a column's levels.
  void load(std::span<const BagRow> rows, NodeLabels& labels);

  void move_all_right() { std::fill(left_.begin(), left_.end(), Sums{}); }

  void move_left(u32 output) {
    const size_t target = width_ == 1 ? 0 : output / rows_;
    const size_t rank = output - target * rows_;
    const Sums own = labels_[output].sums;
    Sums* tree = left_.data() + target * span_;
    for (size_t at = rank + 1; at < span_; at += at & -at) tree[at] += own;
  }

  /// By how much the split lowers the error, in units of `gain_unit`. It is 0 within rounding.
  i64 saving(i64 left_weight) const {
    i64 saved = 0;
    for (size_t target = 0; target < width_; ++target) {
      const auto [left, right] = find_medians(target, left_weight);
      saved += saving_of(left, left_weight) + saving_of(right, weight_ - left_weight);
    }
    saved -= 2 * below_medians_;
    return saved > i64(4 * labels_.size()) ? saved : 0;
  }

  /// The share of the labels that equal their target's median.
  double share_at_median() const;

  double gain_unit() const { return gain_unit_; }

  /// Of the first target, on the left and on the right.
  std::array<double, 2> medians(i64 left_weight) const {
    const auto [left, right] = find_medians(0, left_weight);
    return {left.label->target, right.label->target};
  }

 private:
  /// Values are measured from the node's median, and are integers so that their sums are exact.
  struct Sums {
    i64 weight = 0;
    i64 weighted_value = 0;

    void operator+=(Sums other) {
      weight += other.weight;
      weighted_value += other.weighted_value;
    }
  };

  struct Label {
    double target;
    double value;
    Sums sums;
    size_t place;  // among the node's rows
  };

  struct Median {
    const Label* label;
    Sums below;
  };

  static i64 saving_of(const Median& median, i64 weight) {
    return 2 * median.below.weighted_value -
           i64(median.label->value * double(2 * median.below.weight - weight));
  }

  /// Each side descends to the last rank that has under half of its weight below it.
  std::array<Median, 2> find_medians(size_t target, i64 left_weight) const {
    const Sums* all = all_.data() + target * span_;
    const Sums* left = left_.data() + target * span_;
    size_t ranks[2] = {0, 0};
    Sums below[2];
    const auto try_step = [&](size_t side, size_t step, Sums passed, i64 weight) {
      const i64 mask = -i64(2 * (below[side].weight + passed.weight) < weight);
      below[side] += {passed.weight & mask, passed.weighted_value & mask};
      ranks[side] += step & size_t(mask);
    };
    for (size_t step = span_ / 2; step > 0; step /= 2) {
      try_step(0, step, left[ranks[0] + step], left_weight);
      const size_t at = ranks[1] + step;
      const Sums right{all[at].weight - left[at].weight,
                       all[at].weighted_value - left[at].weighted_value};
      try_step(1, step, right, weight_ - left_weight);
    }
    const Label* labels = labels_.data() + target * rows_;
    return {{{labels + ranks[0], below[0]}, {labels + ranks[1], below[1]}}};
  }

  double rank(size_t target, std::span<const BagRow> rows, const NodeLabels& labels);
  void relabel(size_t target, NodeLabels& labels) const;
  void add_up(size_t target, double scale);

  const ForestTargets& targets_;
  size_t width_ = 0;
  size_t rows_ = 0;
  size_t span_ = 0;  // of a Fenwick tree: a power of two
  i64 weight_ = 0;
  i64 below_medians_ = 0;  // the weighted values that are negative
  double gain_unit_ = 1;
  std::vector<Label> labels_;  // [target][rank]
  std::vector<Sums> all_;      // a Fenwick tree for each target
  std::vector<Sums> left_;
};

class AbsoluteError {
 public:
  static constexpr bool kIsCostly = true;

  /// `ranked` has loaded `labels`.
  AbsoluteError(NodeLabels& labels, RankedTargets& ranked, bool has_random_cuts);

  void reset() {
    left = {};
    ranked_.move_all_right();
  }

  void move_left(const Entry& entry) {
    left += entry.sums;
    if (!entry.sums.is_empty()) ranked_.move_left(entry.output);
  }

  std::array<double, 2> medians() const { return ranked_.medians(left.weight()); }

  /// Where most targets are equal, no split moves a median, and taking the first would peel off one
  /// row at a time. Such splits score below 0, in the order of their gaps in mean rank. In a large
  /// node of nearly constant targets that gap must be beyond chance, or the tree would fit noise.
  Ratio score() const {
    if (const i64 saving = ranked_.saving(left.weight()); saving > 0) return {double(saving), 1};
    const Ratio gap = MeanGap::score_of(left, total_ - left);
    if (gap.numerator < least_gap_ * gap.denominator) return {-kInfinity, 1};
    return {-gap.denominator / (gap.denominator + gap.numerator), 1};
  }

  double gain(double score, const NodeLabels&) const {
    return math::max(score, 0) * ranked_.gain_unit();
  }

  LabelSums left;

 private:
  RankedTargets& ranked_;
  LabelSums total_;
  double least_gap_ = 0;
};

}  // namespace bocage::forest
