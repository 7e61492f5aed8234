#include "hist/slice_search.h"

#include "split/handicap.h"
#include "split/rules.h"

namespace bocage {

FixedSums SliceSearch::missing_sums(const Context& context, const FeatureSlots& slots) const {
  if (!bins_[slots.feature].has_missing) return {};
  return context.scan.total - context.histogram[slots.first + slots.size - 2];
}

void SliceSearch::offer(const Context& context, const FeatureSlots& slots, size_t bin, double gain,
                        bool missing_left) const {
  if (!beats(gain, i32(slots.feature), context.best)) return;
  const Histogram histogram = context.histogram.from(slots.first);
  const FixedSums missing = missing_sums(context, slots);
  Split split = context.scan.split_at(i32(slots.feature), gain,
                                      histogram[bin] + (missing_left ? missing : FixedSums{}));
  if (missing.hessian_rows != 0) split.missing_left = missing_left;

  const std::vector<double>& cuts = bins_[slots.feature].cuts;
  size_t last = bin;
  while (last < cuts.size() && histogram.hessian_rows[last + 1] == histogram.hessian_rows[bin]) {
    ++last;
  }
  split.threshold = last == cuts.size() ? kInfinity : bins_[slots.feature].cut_among(bin, last);
  if (bins_[slots.feature].missing_is_zero) split.missing_left = split.threshold >= 0;
  split.fits_float32 = bins_[slots.feature].fits_float32;
  context.best = std::move(split);
}

/// A feature's last slot holds the whole node, which is no boundary. So one scan can run straight
/// across features, however few bins each has.
void SliceSearch::scan_run(const Context& context, std::span<const FeatureSlots> features) const {
  if (features.empty()) return;
  const Range run{features.front().first, features.back().first + features.back().size};
  const Boundary boundary =
      best_boundary(context.scan, context.histogram.boundaries(run), 0, context.best.gain);
  if (!boundary.found()) return;
  const size_t slot = run.begin + boundary.position;
  const FeatureSlots& owner = *(std::partition_point(features.begin(), features.end(),
                                                     [&](auto s) { return s.first <= slot; }) -
                                1);
  offer(context, owner, slot - owner.first, boundary.gain, false);
}

void SliceSearch::scan_feature(const Context& context, const FeatureSlots& slots,
                               bool missing_left) const {
  const FixedSums extra = missing_left ? missing_sums(context, slots) : FixedSums{};
  if (missing_left && extra.hessian_rows == 0) return;
  Range tried =
      candidates_to_try(slots.size - 1, config_.random_thresholds, context.node.key, slots.feature);
  const Histogram histogram = context.histogram.from(slots.first);
  // Missing values alone on one side were tried already, on the right.
  while (missing_left && tried.size() > 0 && histogram.hessian_rows[tried.begin] == 0)
    ++tried.begin;
  LeftSums left = histogram.boundaries(tried);
  left.extra = extra;
  const Boundary boundary =
      best_boundary(context.scan, left, config_.direction(slots.feature), context.best.gain);
  if (boundary.found()) {
    offer(context, slots, tried.begin + boundary.position, boundary.gain, missing_left);
  }
}

void SliceSearch::scan_categories(const Context& context, const FeatureSlots& slots) {
  const FeatureBins& bins = bins_[slots.feature];
  const LeftSums running = context.histogram.boundaries({slots.first, slots.first + slots.size});
  const CategoryConfig& rules = config_.categories;
  // The bound ignores the limit on a set's size, so it is too loose for many levels.
  if (slots.size <= 2 * rules.max_set) {
    const double extra_l2 = bins.categories > rules.max_one_hot ? rules.l2 : 0;
    if (bound_on_sets(running, context.scan, extra_l2) < context.best.gain) return;
  }
  const bool has_missing = missing_sums(context, slots).hessian_rows != 0;
  const i64 fewest = has_missing ? 1 : fewest_rows_in_set(rules, bins.categories);
  levels_.restart(slots.size);
  list_levels(running, context.scan.scale.count_bits, fewest, levels_);
  if (has_missing) levels_.codes[levels_.size - 1] = kMissingLevel;
  categories_.improve(context.best, context.scan, config_, context.node, i32(slots.feature),
                      bins.categories, levels_);
}

void SliceSearch::scan_with_handicap(const Context& context, const FeatureSlots& slots) {
  const double factor = gain_factor(config_, slots.feature, context.node.depth);
  if (factor == 0) return;
  Split own;
  const Context alone{own, context.scan, context.node, context.histogram};
  if (bins_[slots.feature].is_categorical()) {
    scan_categories(alone, slots);
  } else {
    for (const bool missing_left : {false, true}) scan_feature(alone, slots, missing_left);
  }
  if (!own.found()) return;
  const double min_gain = config_.penalty.min_gain;
  own.gain = min_gain + (own.gain - min_gain) * factor;
  if (beats(own.gain, own.feature, context.best)) context.best = std::move(own);
}

void SliceSearch::improve(Split& best, const SearchedNode& searched, const Tile& tile,
                          const Slice& slice, Histogram histogram) {
  const Context context{best, searched.scan, *searched.node, histogram};
  const auto features =
      std::span(tile.features).subspan(slice.features.begin, slice.features.size());
  const auto is_own = [&](const FeatureSlots& slots) {
    return slots.feature - own_features_.begin < own_features_.size();
  };
  const auto is_searched = [&](auto& slots) {
    return is_own(slots) && context.node.allows(slots.feature);
  };
  if (config_.has_handicaps()) {
    for (const FeatureSlots& slots : features) {
      if (is_searched(slots)) scan_with_handicap(context, slots);
    }
    return;
  }
  if (slice.is_plain && context.node.allowed.empty() && is_own(features.front()) &&
      is_own(features.back())) {
    return scan_run(context, features);
  }

  size_t run_start = 0;
  for (size_t i = 0; i < features.size(); ++i) {
    const FeatureSlots& slots = features[i];
    const bool is_categorical = bins_[slots.feature].is_categorical();
    const bool is_special =
        is_categorical || config_.random_thresholds || config_.direction(slots.feature) != 0;
    if (is_searched(slots) && !is_special) continue;
    scan_run(context, features.subspan(run_start, i - run_start));
    run_start = i + 1;
    if (!is_searched(slots)) continue;
    is_categorical ? scan_categories(context, slots) : scan_feature(context, slots, false);
  }
  scan_run(context, features.subspan(run_start));
  for (const FeatureSlots& slots : features) {
    const FeatureBins& bins = bins_[slots.feature];
    if (bins.has_missing && !bins.is_categorical() && is_searched(slots)) {
      scan_feature(context, slots, true);
    }
  }
}

}  // namespace bocage
