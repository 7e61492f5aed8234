#include "data/choose_cuts.h"

#include "base/ordering.h"
#include "data/sort_keys.h"
#include "model/tree.h"

namespace bocage {

void CutChooser::list_counts(const ColumnSummary& summary) {
  values_.clear();
  below_.assign(1, 0);
  for (const auto [value, count] : summary.counts) {
    values_.push_back(value);
    below_.push_back(below_.back() + count);
  }
  insert_zeros(rows_ - summary.missing);
}

void CutChooser::list_sample(const ColumnSummary& summary) {
  const size_t count = summary.sample.size();
  keys_.resize(count);
  spare_.resize(count);
  std::transform(summary.sample.begin(), summary.sample.end(), keys_.begin(), ordered_bits);
  sort_keys(keys_, spare_);
  values_.resize(count);
  below_.resize(count + 1);
  below_[0] = 0;
  size_t distinct = 0;
  for (size_t i = 0; i < count; ++i) {
    values_[distinct] = from_ordered_bits(keys_[i]);
    below_[distinct + 1] = i64(i + 1);
    distinct += i + 1 == count || keys_[i] != keys_[i + 1];
  }
  values_.resize(distinct);
  below_.resize(distinct + 1);
  insert_zeros(sampled_rows_ - summary.sampled_missing);
}

void CutChooser::insert_zeros(i64 present_rows) {
  const i64 zeros = present_rows - below_.back();
  if (zeros == 0) return;
  const auto place = std::lower_bound(values_.begin(), values_.end(), 0.0) - values_.begin();
  values_.insert(values_.begin() + place, 0.0);
  below_.insert(below_.begin() + place, i64{below_[place]});
  for (size_t i = size_t(place) + 1; i < below_.size(); ++i) below_[i] += zeros;
}

/// Both ways of cutting return where each bin ends in `values_`.
std::vector<size_t> CutChooser::cut_between_values() const {
  std::vector<size_t> ends;
  const auto fewest = i64(config_.min_bin_rows);
  for (size_t begin = 0, end = 1; end <= values_.size(); ++end) {
    if (end == values_.size() || rows_in({begin, end}) >= fewest) ends.push_back(begin = end);
  }
  return ends;
}

/// A value that fills a bin by itself gets one. The others share the remaining bins evenly.
std::vector<size_t> CutChooser::cut_at_quantiles(size_t max_bins) const {
  const size_t count = values_.size();
  const size_t bins = std::clamp<size_t>(size_t(below_.back()) / config_.min_bin_rows, 1, max_bins);
  const auto full_bin = i64(divide_up(size_t(below_.back()), bins));
  std::vector<size_t> heavy;
  i64 light_rows = below_.back();
  for (size_t i = 0; i < count; ++i) {
    if (rows_in({i, i + 1}) < full_bin) continue;
    heavy.push_back(i);
    light_rows -= rows_in({i, i + 1});
  }

  std::vector<size_t> ends;
  size_t heavy_done = 0;
  for (size_t begin = 0; begin < count && ends.size() + 1 < bins; begin = ends.back()) {
    const size_t next_heavy = heavy_done < heavy.size() ? heavy[heavy_done] : count;
    const i64 light_bins = i64(bins - ends.size()) - i64(heavy.size() - heavy_done);
    if (begin == next_heavy || light_bins <= 0) {
      light_rows -= rows_in({begin, next_heavy});
      ends.push_back(next_heavy + 1);
      ++heavy_done;
      continue;
    }
    const i64 goal = below_[begin] + (light_rows + light_bins / 2) / light_bins;
    const auto first = below_.begin();
    ends.push_back(size_t(std::lower_bound(first + begin + 1, first + next_heavy, goal) - first));
    light_rows -= rows_in({begin, ends.back()});
  }
  if (ends.empty() || ends.back() < count) ends.push_back(count);
  return ends;
}

FeatureBins CutChooser::choose(const ColumnSummary& summary, u32 categories) {
  summary.many_valued ? list_sample(summary) : list_counts(summary);
  FeatureBins bins;
  bins.categories = categories;
  bins.has_missing = summary.missing > 0;

  const i64 missing = summary.many_valued ? summary.sampled_missing : summary.missing;
  i64 most_rows = -1;
  const auto note_bin = [&](u32 bin, i64 rows) {
    if (rows <= most_rows) return;
    most_rows = rows;
    bins.common_bin = bin;
  };
  if (bins.is_categorical()) {
    for (size_t i = 0; i < values_.size(); ++i) note_bin(u32(values_[i]), rows_in({i, i + 1}));
  } else {
    // 257 codes would double the feature's memory.
    const size_t max_bins = config_.max_bins - (config_.max_bins == 256 && bins.has_missing);
    const auto ends =
        values_.size() <= max_bins ? cut_between_values() : cut_at_quantiles(max_bins);
    size_t begin = 0;
    for (const size_t end : ends) {
      note_bin(u32(bins.cuts.size()), rows_in({begin, end}));
      if (end < values_.size())
        bins.cuts.push_back(threshold_between(values_[end - 1], values_[end]));
      begin = end;
    }
  }
  bins.is_lossless = bins.is_categorical() || bins.cuts.size() + 1 >= values_.size();
  if (bins.has_missing) note_bin(bins.missing_bin(), missing);
  bins.common_share = float(most_rows) / float(std::max<i64>(below_.back() + missing, 1));
  return bins;
}

}  // namespace bocage
