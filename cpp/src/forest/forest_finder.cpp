#include "forest/forest_finder.h"

#include "base/parallel.h"
#include "forest/bag_rows.h"
#include "forest/threshold_search.h"
#include "model/thresholds.h"
#include "split/rules.h"

namespace bocage::forest {
namespace {

constexpr size_t kWorkBetweenChecks = 1 << 17;  // labels read
constexpr size_t kTinyNode = 8;
constexpr size_t kFewDraws = 4;  // at a time, where the first feature that varies ends the search
constexpr size_t kMostNamedPerRow = 32;  // levels in a split's set, for each row of its node
constexpr double kDeviationsForBestCut = 2;
constexpr double kDeviationsForRandomCut = 3;
constexpr u32 kFewestRowsToTest = 16;  // for random cuts; smaller nodes seldom pass
constexpr u32 kFewestClassesToGroup = 8;
constexpr u32 kNoCode = ~u32{0};

/// A threshold drawn uniformly between the node's extreme values.
RandomCut draw_cut(const CodedColumn& column, const NodeSorter& sorter, RandomStream& random) {
  const u32 lowest = sorter.lowest();
  const u32 highest = sorter.highest_below(column.missing_code());
  if (lowest == highest) return {lowest, highest, kInfinity};
  const double share = random.uniform();
  const CodeValues& values = column.values;
  const double first = values.bottom(lowest);
  const double last = values.top(highest);
  double value = first * (1 - share) + last * share;
  // As it would with a huge value, the draw parts an infinite one from all the others.
  if (first == -kInfinity && (last < kInfinity || share < 0.5)) {
    value = threshold_between(first, values.bottom(lowest + 1));
  } else if (last == kInfinity) {
    value = threshold_between(values.top(highest - 1), last);
  }
  return {sorter.last_code_at_most(column, value, highest), highest, value};
}

/// The threshold to store for a random cut: the drawn value, moved to a float32 edge if that moves
/// no row, and out of a bin if it fell within one.
double threshold_of(const CodeValues& values, const RandomCut& cut) {
  if (values.is_rounded()) {
    return threshold_near(cut.value, values.top(cut.code), values.bottom(cut.highest));
  }
  const u32 code = values.last_at_most(cut.value, cut.code, cut.highest - 1);
  return threshold_near(cut.value, values.top(code), values.bottom(code + 1));
}

}  // namespace

ForestFinder::ForestFinder(const CodedTable& table, const ForestTargets& targets,
                           const ForestConfig& config)
    : columns_(table.columns),
      targets_(targets),
      config_(config),
      labels_(targets, config),
      ranked_(targets),
      sorter_(labels_, targets.rows, config.tree.random_thresholds),
      shortlist_(labels_),
      small_node_(table, config),
      right_rows_(targets.rows) {}

NodeSums ForestFinder::start(std::vector<BagRow> rows, std::vector<u32> features) {
  rows_ = std::move(rows);
  features_ = std::move(features);
  ranges_.assign(1, {0, rows_.size()});
  rows_.resize(rows_.size() + kRowPadding);
  differing_.clear();
  sorted_.clear();
  constant_in_.assign(columns_.size(), {});
  const NodeSums sums = sums_of(rows_of(0));
  min_leaf_weight_ = config_.min_leaf_weight * sums.hessian;
  return sums;
}

void ForestFinder::search(std::span<const OpenNode> nodes, std::span<Split> best) {
  for (size_t i = 0; i < nodes.size(); ++i) search_node(nodes[i], best[i]);
}

void ForestFinder::apply(std::span<const AppliedSplit> splits) {
  for (const AppliedSplit& applied : splits) {
    const Range range = ranges_[applied.node];
    const size_t middle = range.begin + size_t(applied.split->left.rows);
    if (ranges_.size() < size_t(applied.left) + 2) ranges_.resize(2 * size_t(applied.left) + 2);
    ranges_[applied.left] = {range.begin, middle};
    ranges_[applied.left + 1] = {middle, range.end};
    differing_.hand_down(applied.node, applied.left);
    sorted_.hand_down(applied.node, applied.left);
  }
}

void ForestFinder::search_node(const OpenNode& node, Split& split) {
  node_ = node.id;
  if (node.id == 0) tree_key_ = node.key;
  const std::span<const BagRow> rows = rows_of(node.id);
  if (!labels_.load(rows, node.sums.hessian)) return;
  sorter_.begin_node(rows);
  if (config_.impurity == Impurity::absolute_error) {
    ranked_.load(rows, labels_);
    const AbsoluteError criterion(labels_, ranked_, config_.tree.random_thresholds);
    return search_features(node, criterion, split);
  }
  const bool by_squares =
      config_.impurity == Impurity::gini || config_.impurity == Impurity::squared_error;
  if (by_squares && labels_.totals.size() == 1) {
    return search_features(node, MeanGap(labels_), split);
  }
  output_states_.resize(labels_.totals.size());
  by_squares ? search_features(node, OutputTerms<Squares>(labels_, output_states_), split)
             : search_features(node, OutputTerms<Logs>(labels_, output_states_), split);
}

/// Reads a feature into the sorter, unless an ancestor has shown it to be constant.
bool ForestFinder::varies(u32 feature, Range range) {
  Range& constant = constant_in_[feature];
  if (constant.begin <= range.begin && range.end <= constant.end) return false;
  if ((unchecked_work_ += range.size() * labels_.width) >= kWorkBetweenChecks) {
    unchecked_work_ = 0;
    check_interrupt();
  }
  if (sorter_.read(columns_[feature])) return true;
  constant = range;
  return false;
}

/// No feature can split a node better than its target would. Most nodes of a full tree are tiny,
/// and there one of the first few features usually does just as well, which ends the search.
double ForestFinder::highest_possible_score(const MeanGap& criterion) {
  CodeBoundary ideal;
  sorter_.read_targets();
  scan_entries(criterion, sorter_.order(), kNoCode, labels_, ChildLimits{}, ideal);
  return ideal.score;
}

template <class Criterion>
void ForestFinder::search_features(const OpenNode& node, const Criterion& criterion, Split& split) {
  const Range range = ranges_[node.id];
  Search search;
  if (range.size() == 2) search.enough = std::numeric_limits<double>::lowest();
  if constexpr (std::is_same_v<Criterion, MeanGap>) {
    if (range.size() > 2 && range.size() <= kTinyNode && config_.node_features > kFeaturesAbreast) {
      search.enough = highest_possible_score(criterion);
    }
  }
  const ChildLimits limits{u32(config_.tree.penalty.min_child_rows),
                           min_leaf_weight_ * labels_.weight_scale,
                           config_.impurity == Impurity::poisson, 0, node.bounds};
  // Features are drawn ahead of their turn, so they have a stream of their own.
  RandomStream draws(node.key), random(derive_key(node.key, 0));
  for (bool goes_on = true; goes_on && search.tried < features_.size();) {
    const size_t first = search.tried;
    const size_t wanted = first < config_.node_features && range.size() > 2
                              ? config_.node_features - first
                              : kFewDraws;
    const size_t count = std::min({wanted, kFeaturesAbreast, features_.size() - first});
    for (size_t drawn = first; drawn < first + count; ++drawn) {
      swaps_.push_back(u32(drawn) + draws.below(u32(features_.size() - drawn)));
      std::swap(features_[drawn], features_[swaps_.back()]);
    }
    goes_on =
        try_features(std::span(features_).subspan(first, count), criterion, limits, random, search);
  }
  const Candidate& best = search.best;
  // Undoing the shuffle leaves each node's draw a function of its key alone.
  for (; !swaps_.empty(); swaps_.pop_back()) {
    std::swap(features_[swaps_.size() - 1], features_[swaps_.back()]);
  }
  if (best.feature < 0) return;
  split.feature = best.feature;
  split.gain = criterion.gain(best.boundary.score, labels_);
  columns_[best.feature].is_categorical ? describe_categories(best, range, split)
                                        : describe_threshold(best, range, split);
}

/// Returns whether the search needs more features.
///
/// A tie goes to the feature drawn first, and not to the lowest as in split/rules.h. Tiny nodes are
/// full of ties, and the first columns would win them in every tree.
///
/// Constant features count as drawn, but the draw goes on until it has met one that varies.
/// Absolute error turns down whole features in other ways too, so its draw goes on to a split.
template <class Criterion>
bool ForestFinder::try_features(std::span<const u32> features, const Criterion& criterion,
                                ChildLimits limits, RandomStream& random, Search& search) {
  const Range range = ranges_[node_];
  const bool is_small = std::is_same_v<Criterion, MeanGap> && small_node_.suits(range.size());
  size_t lanes[kFeaturesAbreast];
  if (is_small) {
    small_node_.clear();
    for (size_t i = 0; i < features.size(); ++i) lanes[i] = small_node_.add(features[i]);
    small_node_.run(rows_of(node_), labels_, limits);
  }
  Candidate& best = search.best;
  for (size_t i = 0; i < features.size(); ++i) {
    const u32 feature = features[i];
    if (is_small && small_node_.takes(feature)) {
      search.any_varies |= small_node_.varies(lanes[i]);
      if (small_node_.score(lanes[i]) > best.boundary.score)
        best = {i32(feature), small_node_.boundary(lanes[i]), {}};
    } else if (varies(feature, range)) {
      limits.direction = config_.tree.direction(feature);
      try_feature(feature, criterion, limits, random, best);
      search.any_varies = !std::is_same_v<Criterion, AbsoluteError> || best.feature >= 0;
    }
    if (++search.tried >= config_.node_features && search.any_varies) return false;
    if (best.boundary.score >= search.enough) return false;
  }
  return true;
}

template <class Criterion>
void ForestFinder::try_feature(u32 feature, const Criterion& criterion, const ChildLimits& limits,
                               RandomStream& random, Candidate& best) {
  const CodedColumn& column = columns_[feature];
  CodeBoundary& boundary = best.boundary;
  u32 missing = column.missing_code();
  RandomCut cut;
  if (config_.tree.random_thresholds && !column.is_categorical) {
    cut = draw_cut(column, sorter_, random);
    sorter_.coarsen(cut.code, missing);
    missing = 2;
  } else if (!column.is_categorical &&
             !shortlist_.narrow(sorter_, missing, criterion, limits, boundary)) {
    return;
  }
  const bool is_better =
      column.is_categorical
          ? scan_entries(criterion, order_levels(feature, sorter_.order(), random), kNoCode,
                         labels_, limits, boundary)
          : search_thresholds(criterion, sorter_, missing, labels_, limits, boundary);
  if (!is_better) return;

  best.feature = i32(feature);
  best.cut = cut;
  if (column.is_categorical) {
    // A split names the levels that go left. All others go right, with missing values. If the node
    // has no missing values, the right side is that of a row drawn at random. Were it always the
    // larger side, all trees would send an unknown level the same way, and the forest would be
    // confident about a row that no tree knows.
    bool is_first = random.below(labels_.total.rows()) >= boundary.left.rows();
    level_order_.list_side(boundary.below, is_first, left_levels_);
    if (left_levels_.back() == column.missing_code()) {
      is_first = !is_first;
      level_order_.list_side(boundary.below, is_first, left_levels_);
    }
    if (sorted_.contains(node_, feature)) {
      level_order_.add_neighbours(column.missing_code(), kMostNamedPerRow * labels_.total.rows(),
                                  left_levels_);
    }
    if (!is_first) boundary.left = labels_.total - boundary.left;
  } else if (config_.tree.random_thresholds) {
    boundary.above = boundary.above == missing ? column.missing_code() : cut.code + 1;
    boundary.below = cut.code;
  }
}

/// Ordered by their means, many levels fit noise far better than a number can, and would crowd out
/// useful columns. So they get that order only if they differ clearly, here or in a node above,
/// and their order by code does not account for it.
std::span<const Entry> ForestFinder::order_levels(u32 feature, std::span<const Entry> entries,
                                                  RandomStream& random) {
  const OutputSet outputs = draw_outputs(random);
  level_order_.load(entries, outputs);
  const bool is_random = config_.tree.random_thresholds;
  // In extra trees a number gets one random threshold, and even a few levels in order of their
  // means would beat that on noise. So there every node must pass the test itself.
  bool by_mean = !is_random && (columns_[feature].missing_code() <= kFewLevels ||
                                differing_.contains(node_, feature));
  LevelEffects effects;
  if (is_random ? level_order_.size() > 2 && labels_.total.rows() >= kFewestRowsToTest
                : !by_mean || level_order_.size() > kFewLevels) {
    effects = level_order_.test(labels_.spread(outputs),
                                is_random ? kDeviationsForRandomCut : kDeviationsForBestCut);
  }
  if (!by_mean) {
    if (effects.neighbours_are_alike && !sorted_.contains(node_, feature)) {
      sorted_.add(node_, feature);
    }
    by_mean = effects.levels_differ && !effects.code_order_suffices;
    if (by_mean && !is_random) differing_.add(node_, feature);
  }
  // Half of the trees keep the order by code in any case. They find what the test misses, such as
  // a range of codes that matters only together with another column.
  const u64 key = derive_key(tree_key_, feature);
  const bool keeps_codes = key % 2 == 0 || sorted_.contains(node_, feature);
  const Shuffle shuffle = keeps_codes ? Shuffle() : Shuffle(is_random ? random.bits() : key);
  entries = by_mean ? level_order_.by_mean(shuffle, !effects.levels_dominate)
                    : level_order_.without_targets(shuffle);
  return is_random ? level_order_.cut_at_random(random) : entries;
}

/// With several classes or targets no order is best. Each node draws one, so the forest sees many.
/// Splitting one class of many from the rest would make long chains, so half of them are drawn.
OutputSet ForestFinder::draw_outputs(RandomStream& random) const {
  if (config_.impurity == Impurity::absolute_error) return OutputSet::all();
  const auto count = u32(labels_.totals.size());
  const u32 output = random.below(count);
  if (labels_.width > 1 || count < kFewestClassesToGroup) return OutputSet::only(output);
  return OutputSet::half(random.bits(), output, (output + 1) % count);
}

void ForestFinder::describe_threshold(const Candidate& best, Range range, Split& split) {
  const CodedColumn& column = columns_[best.feature];
  const CodeBoundary& boundary = best.boundary;
  const u32 missing = column.missing_code();
  // These loads usually miss the cache. Started here, they finish during the partition.
  const bool parts_values = boundary.above != missing;
  const double below = column.values.top(boundary.below);
  const double above = parts_values ? column.values.bottom(boundary.above) : kInfinity;
  const i64 left_rows = boundary.left.rows();
  split.fits_float32 = column.fits_float32;
  split.missing_left = boundary.has_missing
                           ? boundary.missing_left
                           : unseen_missing_goes_left(left_rows, i64(range.size()) - left_rows);
  partition(range, sorter_.read_all(column).data(), boundary.above,
            split.missing_left ? missing : kNoCode, boundary.left, split);
  if (!parts_values) {
    split.threshold = kInfinity;
  } else if (config_.tree.random_thresholds) {
    split.threshold = threshold_of(column.values, best.cut);
  } else {
    split.threshold = threshold_between(below, above, column.fits_float32);
  }
}

void ForestFinder::describe_categories(const Candidate& best, Range range, Split& split) {
  const CodedColumn& column = columns_[best.feature];
  if (is_left_level_.size() <= column.missing_code()) {
    is_left_level_.resize(column.missing_code() + 1);
  }
  split.categories.reserve(left_levels_.size());
  for (const u32 code : left_levels_) {
    is_left_level_[code] = true;
    split.categories.push_back(i32(column.values.bottom(code)));
  }
  const std::span<u32> sides = sorter_.read_all(column);
  for (u32& side : sides) side = !is_left_level_[side];
  partition(range, sides.data(), 1, kNoCode, best.boundary.left, split);
  for (const u32 code : left_levels_) is_left_level_[code] = false;
}

/// Keeps the rows of each side in order, so that a node reads its columns from front to back.
void ForestFinder::partition(Range range, const u32* codes, u32 first_right, u32 also_left,
                             LabelSums left_sums, Split& split) {
  const std::span<BagRow> rows = std::span(rows_).subspan(range.begin, range.size());
  const size_t left = partition_bag(rows, codes, first_right, also_left, right_rows_.data());
  if (labels_.has_whole_weights && config_.tree.monotone.empty()) {
    // The scan has these sums exactly, and the grower needs no others.
    const LabelSums right_sums = labels_.total - left_sums;
    split.left = {0, double(left_sums.weight()), left_sums.rows()};
    split.right = {0, double(right_sums.weight()), right_sums.rows()};
    return;
  }
  split.left = sums_of(rows.first(left));
  split.right = sums_of(rows.subspan(left));
}

/// The sums of squared error at a prediction of 0, whose Newton step is the mean target. Monotone
/// constraints take their bounds from that step, so under absolute error it is made the median.
NodeSums ForestFinder::sums_of(std::span<const BagRow> rows) const {
  NodeSums sums{0, 0, i64(rows.size())};
  for (const BagRow& row : rows) {
    sums.gradient -= row.weight * row.first_target;
    sums.hessian += row.weight;
  }
  if (config_.impurity == Impurity::absolute_error && !config_.tree.monotone.empty()) {
    sums.gradient = -median_target(rows, targets_, 0) * targets_.scale * sums.hessian;
  }
  return sums;
}

}  // namespace bocage::forest
