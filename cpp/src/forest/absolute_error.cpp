#include "forest/absolute_error.h"

namespace bocage::forest {
namespace {

constexpr int kErrorBits = 59;  // a saving adds up a few multiples of the node's error
constexpr size_t kRankSteps = 4096;
constexpr u32 kFewestRowsToTest = 64;
constexpr double kNearlyConstant = 0.8;
constexpr double kDeviationsForBestCut = 4;
constexpr double kDeviationsForRandomCut = 2;

}  // namespace

double median_target(std::span<const BagRow> rows, const ForestTargets& targets, size_t column) {
  if (rows.size() == 1) return targets.of(rows[0], column) / targets.scale;
  std::vector<std::pair<double, double>> sorted;
  double total = 0;
  for (const BagRow& row : rows) sorted.emplace_back(targets.of(row, column), row.weight);
  std::sort(sorted.begin(), sorted.end());
  for (const auto& [target, weight] : sorted) total += weight;
  size_t middle = 0;
  double through = sorted[0].second;
  while (2 * through < total) through += sorted[++middle].second;
  const double upper = sorted[middle + (2 * through == total)].first;
  return (sorted[middle].first + upper) / 2 / targets.scale;
}

void RankedTargets::load(std::span<const BagRow> rows, NodeLabels& labels) {
  width_ = labels.width;
  rows_ = rows.size();
  span_ = std::bit_ceil(rows_);
  weight_ = labels.total.weight();
  labels_.resize(width_ * rows_);
  all_.assign(width_ * span_, {});
  left_.resize(width_ * span_);

  double error = 0;
  for (size_t target = 0; target < width_; ++target) error += rank(target, rows, labels);
  const double scale = scale_to_bits(error, kErrorBits);
  gain_unit_ = 1 / scale / labels.weight_scale;

  below_medians_ = 0;
  labels.total = {};
  labels.totals.resize(labels_.size());
  for (size_t target = 0; target < width_; ++target) {
    add_up(target, scale);
    relabel(target, labels);
  }
}

/// Sorts one target's labels and measures them from their median. Returns the node's error.
double RankedTargets::rank(size_t target, std::span<const BagRow> rows, const NodeLabels& labels) {
  const std::span own = std::span(labels_).subspan(target * rows_, rows_);
  for (size_t place = 0; place < rows_; ++place) {
    const i64 weight = labels.label_sums[place * width_].weight();
    own[place] = {targets_.of(rows[place], target), 0, {weight, 0}, place};
  }
  std::sort(own.begin(), own.end(), [](const Label& a, const Label& b) {
    return a.target < b.target || (a.target == b.target && a.place < b.place);
  });
  size_t middle = 0;
  for (i64 through = own[0].sums.weight; 2 * through < weight_;) {
    through += own[++middle].sums.weight;
  }
  double error = 0;
  for (Label& label : own) {
    label.value = label.target - own[middle].target;
    error += std::abs(label.value) * double(label.sums.weight);
  }
  return error;
}

void RankedTargets::add_up(size_t target, double scale) {
  Sums* tree = all_.data() + target * span_;
  for (size_t rank = 0; rank < rows_; ++rank) {
    Label& label = labels_[target * rows_ + rank];
    label.value *= scale;
    label.sums.weighted_value = i64(label.value * double(label.sums.weight));
    below_medians_ += std::min<i64>(label.sums.weighted_value, 0);
    if (rank + 1 < span_) tree[rank + 1] = label.sums;
  }
  for (size_t at = 1; at < span_; ++at) {
    if (const size_t parent = at + (at & -at); parent < span_) tree[parent] += tree[at];
  }
}

void RankedTargets::relabel(size_t target, NodeLabels& labels) const {
  const Label* own = labels_.data() + target * rows_;
  size_t first_equal = 0;
  for (size_t rank = 0; rank < rows_; ++rank) {
    if (own[rank].target != own[first_equal].target) first_equal = rank;
    const size_t at = own[rank].place * width_ + target, output = target * rows_ + rank;
    labels.label_sums[at].amount =
        own[rank].sums.weight * i64(1 + first_equal * kRankSteps / rows_);
    labels.outputs[at] = u32(output);
    labels.total += labels.totals[output] = labels.label_sums[at];
  }
}

double RankedTargets::share_at_median() const {
  return double(std::ranges::count(labels_, 0.0, &Label::value)) / double(labels_.size());
}

AbsoluteError::AbsoluteError(NodeLabels& labels, RankedTargets& ranked, bool has_random_cuts)
    : ranked_(ranked), total_(labels.total) {
  if (total_.rows() < kFewestRowsToTest || ranked.share_at_median() < kNearlyConstant) return;
  const double deviations = has_random_cuts ? kDeviationsForRandomCut : kDeviationsForBestCut;
  const OutputSpread spread = labels.spread(OutputSet::all());
  least_gap_ = deviations * deviations * spread.squares * spread.typical_weight;
}

}  // namespace bocage::forest
