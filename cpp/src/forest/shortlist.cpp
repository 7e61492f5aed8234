#include "forest/shortlist.h"

#include <cmath>

#include "forest/bucket_bounds.h"

namespace bocage::forest {
namespace {

// Chance alone moves a running sum by about the root of the rows. With a few times that many
// buckets, a bound's slack is a small part of the best score at any size.
constexpr double kBucketsPerRootOfRows = 8;
constexpr size_t kRowsPerSlot = 4;
constexpr size_t kFewestBuckets = 16;
constexpr u32 kFewestCodes = 512;  // a single output scans fewer than this quickly

}  // namespace

/// Returns false where buckets would save nothing.
bool Shortlist::fill_buckets(const NodeSorter& sorter, u32 missing) {
  const auto [codes, label_sums, outputs] = sorter.listing();
  const size_t output_count = labels_.totals.size();
  const size_t most = std::min(size_t(kBucketsPerRootOfRows * std::sqrt(double(codes.size()))),
                               codes.size() / (kRowsPerSlot * output_count));
  if (labels_.width > 1 || sorter.has_unlisted_zeros() || most < kFewestBuckets) return false;
  if (sorter.highest() - sorter.lowest() < kFewestCodes && output_count == 1) return false;
  const u32 highest = sorter.highest_below(missing);
  const u32 span = highest - sorter.lowest();
  if (span < 2 * most) return false;
  shift_ = u32(std::bit_width(span / most));
  bucket_count_ = (span >> shift_) + 1;
  base_ = highest + 1 - (bucket_count_ << shift_);

  table_.assign((bucket_count_ + 1) * output_count, {});
  const auto bucket_of = bucket_finder();
  LabelSums* table = table_.data();
  if (output_count == 1) {
    for (size_t i = 0; i < codes.size(); ++i) table[bucket_of(codes[i])].add_at_once(label_sums[i]);
  } else {
    for (size_t i = 0; i < codes.size(); ++i) {
      table[bucket_of(codes[i]) * output_count + outputs[i]].add_at_once(label_sums[i]);
    }
  }
  return true;
}

/// Returns the highest bound.
double Shortlist::bound_buckets() {
  const size_t count = bucket_count_;
  const size_t output_count = labels_.totals.size();
  weights_before_.resize(count + 1);
  amounts_before_.resize(count + 1);
  LabelSums present;
  for (size_t bucket = 0; bucket < count; ++bucket) {
    for (const LabelSums slot : outputs_of(bucket)) present += slot;
    weights_before_[bucket + 1] = present.weight();
  }
  const LabelSums missing = labels_.total - present;
  bounds_.assign(missing.is_empty() ? count : 2 * count, 0);
  for (size_t output = 0; output < output_count; ++output) {
    i64 amount = 0;
    for (size_t bucket = 0; bucket < count; ++bucket) {
      amounts_before_[bucket + 1] = double(amount += table_[bucket * output_count + output].amount);
    }
    BucketSums sums{.amounts = amounts_before_.data(),
                    .weights = weights_before_.data(),
                    .count = count,
                    .start_amount = 0,
                    .start_weight = 0,
                    .total_amount = double(labels_.totals[output].amount),
                    .total_weight = double(labels_.total.weight()),
                    .top_rate = labels_.top_rate};
    add_bucket_bounds(sums, bounds_.data());
    if (missing.is_empty()) continue;
    sums.start_amount = double(outputs_of(count)[output].amount);
    sums.start_weight = missing.weight();
    add_bucket_bounds(sums, bounds_.data() + count);
  }
  double highest = 0;
  for (const double bound : bounds_) highest = math::max(highest, bound);
  return highest;
}

std::span<const Entry> Shortlist::bucket_entries() {
  if (entries_.size() < table_.size()) entries_.resize(table_.size());
  Entry* entry = entries_.data();
  const LabelSums* slot = table_.data();
  for (u32 bucket = 0; bucket <= bucket_count_; ++bucket) {
    for (u32 output = 0; output < labels_.totals.size(); ++output, ++slot) {
      *entry = {bucket, output, *slot};
      entry += !slot->is_empty();
    }
  }
  return {entries_.data(), entry};
}

/// The rows of the buckets whose bound reaches `bar`, and one sum for each run of other buckets.
/// A boundary between two buckets counts in the bounds of both. So the rows on either side of the
/// best boundary are always kept, and their codes give its threshold.
Listing Shortlist::rows_that_reach(double bar, const NodeSorter& sorter, u32 missing) {
  const auto [codes, label_sums, outputs] = sorter.listing();
  const size_t output_count = labels_.totals.size();
  if (codes_.size() < codes.size() + table_.size()) {
    codes_.resize(codes.size() + table_.size());
    label_sums_.resize(codes_.size());
    outputs_.resize(codes_.size());
  }
  is_kept_.assign(bucket_count_ + 1, false);
  const double* with_missing_left = bounds_.data() + bounds_.size() - bucket_count_;
  for (u32 bucket = 0; bucket < bucket_count_; ++bucket) {
    is_kept_[bucket] = math::max(bounds_[bucket], with_missing_left[bucket]) >= bar;
  }

  size_t count = 0;
  for (u32 begin = 0, end = 1; begin <= bucket_count_; begin = end++) {
    if (is_kept_[begin]) continue;
    while (end < bucket_count_ && !is_kept_[end]) ++end;
    for (u32 output = 0; output < output_count; ++output) {
      LabelSums sum;
      for (u32 bucket = begin; bucket < end; ++bucket) sum += outputs_of(bucket)[output];
      codes_[count] = begin == bucket_count_ ? missing : base_ + (end << shift_) - 1;
      label_sums_[count] = sum;
      outputs_[count] = output;
      count += !sum.is_empty();
    }
  }

  // The rows' places stand in for their codes at first, which keeps this loop to one store.
  const auto bucket_of = bucket_finder();
  u32* places = codes_.data();
  const u8* is_kept = is_kept_.data();
  const size_t first_row = count;
  for (u32 place = 0; place < codes.size(); ++place) {
    places[count] = place;
    count += is_kept[bucket_of(codes[place])];
  }
  for (size_t i = first_row; i < count; ++i) {
    const u32 place = places[i];
    codes_[i] = codes[place];
    label_sums_[i] = label_sums[place];
    outputs_[i] = outputs[place];
  }
  return {{codes_.data(), count}, label_sums_.data(), outputs_.data()};
}

}  // namespace bocage::forest
