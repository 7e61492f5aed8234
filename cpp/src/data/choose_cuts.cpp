#include "data/choose_cuts.h"

#include <cmath>

#include "base/ordering.h"
#include "data/bin_ends.h"
#include "data/float64_detail.h"
#include "data/sort_keys.h"
#include "model/thresholds.h"

namespace bocage {
namespace {

/// Nearer to zero than ordinary values, and further than the 1e-35 that LightGBM reads as zero.
constexpr double kNearZero = 0x1p-100;

/// A cut that parts zero or the signs lies right beside zero. At the midpoint it would hand new
/// values near zero to the wrong side.
double cut_between_bins(double below, double above, bool fits_float32) {
  const double beside_zero = below == 0 ? kNearZero : -kNearZero;
  return below <= 0 && above >= 0 && below < beside_zero && beside_zero < above
             ? threshold_near(beside_zero, below, above)
             : threshold_between(below, above, fits_float32);
}

bool has_values_near_zero(std::span<const double> values) {
  const Range near = values_within(values, float(kNearZero));
  return near.size() > 1 || (near.size() == 1 && values[near.begin] != 0);
}

/// Moves a cut out of the band that is listed as zero, so that LightGBM can make it too.
double outside_zero_band(double cut, double below, double above) {
  if (std::abs(float(cut)) > kZeroBand) return cut;
  return threshold_near(above > 0 ? kZeroBand : std::nextafter(-kZeroBand, -1.0f), below, above);
}

/// An end value with a bin of its own counts as a sentinel if it is the only negative one, or lies
/// further from the values between the ends than those are wide.
void note_sentinels(std::span<const double> values, std::span<const size_t> ends,
                    FeatureBins& bins) {
  if (ends.size() < 4) return;  // too few to have a width between their ends
  const size_t top = values.size() - 1;
  const double width = values[top - 1] - values[1];
  const bool is_only_negative = values[0] < 0 && values[1] >= 0;
  bins.starts_with_sentinel = ends[0] == 1 && (is_only_negative || values[1] - values[0] > width);
  bins.ends_with_sentinel = ends[ends.size() - 2] == top && values[top] - values[top - 1] > width;
}

}  // namespace

void CutChooser::list_counts(const ColumnSummary& summary) {
  column_.clear();
  for (const auto [value, count] : summary.counts) column_.append(value, count);
  const i64 zeros = rows_ - summary.census.missing - summary.census.nonzero;
  if (zeros > 0) column_.insert(0, zeros);
}

void CutChooser::list_sample(const ColumnSummary& summary) {
  const size_t count = summary.sample.size();
  keys_.resize(count);
  spare_.resize(count);
  std::transform(summary.sample.begin(), summary.sample.end(), keys_.begin(), ordered_bits);
  sort_keys(keys_, spare_);
  auto& [values, below] = column_;
  values.resize(count);
  below.resize(count + 1);
  size_t distinct = 0;
  for (size_t i = 0; i < count; ++i) {
    values[distinct] = from_ordered_bits(keys_[i]);
    below[distinct + 1] = i64(i + 1);
    distinct += i + 1 == count || keys_[i] != keys_[i + 1];
  }
  values.resize(distinct);
  below.resize(distinct + 1);
  const i64 zeros = sampled_rows_ - summary.sampled_missing - i64(count);
  if (zeros > 0) column_.insert(0, zeros);

  // A sentinel that the sample missed is most likely one of these. Each may then have a bin.
  const Census& census = summary.census;
  const auto fewest = i64(config_.min_bin_rows);
  if (census.missing + census.nonzero < rows_) column_.insert(0, fewest);
  for (const double extreme : {census.lowest, census.highest}) column_.insert(extreme, fewest);
}

FeatureBins CutChooser::choose(const ColumnSummary& summary, size_t feature, u32 categories) {
  summary.many_valued ? list_sample(summary) : list_counts(summary);
  FeatureBins bins;
  bins.categories = categories;
  bins.has_missing = summary.census.missing > 0;
  bins.is_lossless = true;

  const i64 missing = summary.many_valued ? summary.sampled_missing : summary.census.missing;
  i64 most_rows = -1;
  const auto note_bin = [&](u32 bin, i64 rows) {
    if (rows <= most_rows) return;
    most_rows = rows;
    bins.common_bin = bin;
  };
  const auto& values = column_.values;
  if (bins.is_categorical()) {
    for (size_t i = 0; i < values.size(); ++i) note_bin(u32(values[i]), column_.rows_at(i));
  } else {
    size_t max_bins = config_.max_bins_of(feature);
    max_bins -= max_bins == 256 && bins.has_missing;  // 257 codes would double the feature's memory
    bins.missing_is_zero = config_.missing_is_zero;
    bins.fits_float32 = !summary.many_valued && all_fit_float32(values);
    const bool underflows = has_values_near_zero(values) && fades_to_zero(values);
    if (underflows) column_.join_zero_band();
    column_.join_float32_runs(max_bins);
    std::span<const double> forced;
    if (config_.forced_cuts.contains(feature)) forced = config_.forced_cuts.at(feature);
    const auto ends = choose_bin_ends(column_, max_bins, i64(config_.min_bin_rows), forced);
    bins.is_lossless = ends.size() == values.size();
    note_sentinels(values, ends, bins);
    // With a bin for every value, the cuts are those of the exact finder.
    const auto cut =
        bins.is_lossless && !summary.many_valued ? threshold_between : cut_between_bins;
    size_t begin = 0;
    for (const size_t end : ends) {
      note_bin(u32(bins.cuts.size()), column_.rows_in({begin, end}));
      if (end < values.size()) {
        const double below = values[end - 1], above = values[end];
        const auto wanted = std::lower_bound(forced.begin(), forced.end(), below);
        const double place = wanted != forced.end() && *wanted < above
                                 ? threshold_near(*wanted, below, above)
                                 : cut(below, above, bins.fits_float32);
        bins.cuts.push_back(underflows ? outside_zero_band(place, below, above) : place);
      }
      begin = end;
    }
  }
  if (bins.has_missing) note_bin(bins.missing_bin(), missing);
  bins.common_share = float(most_rows) / float(std::max<i64>(column_.rows() + missing, 1));
  bins.most_split_off =
      u32(summary.many_valued && bins.size() > 1 ? rows_ : column_.rows() + missing - most_rows);
  return bins;
}

}  // namespace bocage
