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

}  // namespace

/// Returns false where buckets would save nothing.
bool Shortlist::fill_buckets(const Tally& tally, u32 missing) {
  const auto [codes, cells, lanes] = tally.listing();
  const size_t lane_count = labels_.totals.size();
  const size_t most = std::min(size_t(kBucketsPerRootOfRows * std::sqrt(double(codes.size()))),
                               codes.size() / (kRowsPerSlot * lane_count));
  if (labels_.width > 1 || tally.has_unlisted_zeros() || most < kFewestBuckets) return false;
  const u32 highest = tally.highest_below(missing);
  const u32 span = highest - tally.lowest();
  if (span < 2 * most) return false;
  shift_ = u32(std::bit_width(span / most));
  bucket_count_ = (span >> shift_) + 1;
  base_ = highest + 1 - (bucket_count_ << shift_);

  table_.assign((bucket_count_ + 1) * lane_count, {});
  const auto bucket_of = bucket_finder();
  Cell* table = table_.data();
  if (lane_count == 1) {
    for (size_t i = 0; i < codes.size(); ++i) table[bucket_of(codes[i])] += cells[i];
  } else {
    for (size_t i = 0; i < codes.size(); ++i) {
      table[bucket_of(codes[i]) * lane_count + lanes[i]] += cells[i];
    }
  }
  return true;
}

/// Returns the highest bound.
double Shortlist::bound_buckets() {
  const size_t count = bucket_count_;
  const size_t lane_count = labels_.totals.size();
  weights_before_.resize(count + 1);
  amounts_before_.resize(count + 1);
  Cell present;
  for (size_t bucket = 0; bucket < count; ++bucket) {
    for (const Cell cell : lanes_of(bucket)) present += cell;
    weights_before_[bucket + 1] = present.weight();
  }
  const Cell missing = labels_.total - present;
  bounds_.assign(missing.is_empty() ? count : 2 * count, 0);
  for (size_t lane = 0; lane < lane_count; ++lane) {
    i64 amount = 0;
    for (size_t bucket = 0; bucket < count; ++bucket) {
      amounts_before_[bucket + 1] = double(amount += table_[bucket * lane_count + lane].amount);
    }
    BucketSums sums{.amounts = amounts_before_.data(),
                    .weights = weights_before_.data(),
                    .count = count,
                    .start_amount = 0,
                    .start_weight = 0,
                    .total_amount = double(labels_.totals[lane].amount),
                    .total_weight = double(labels_.total.weight()),
                    .top_rate = labels_.top_rate};
    add_bucket_bounds(sums, bounds_.data());
    if (missing.is_empty()) continue;
    sums.start_amount = double(lanes_of(count)[lane].amount);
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
  const Cell* cell = table_.data();
  for (u32 bucket = 0; bucket <= bucket_count_; ++bucket) {
    for (u32 lane = 0; lane < labels_.totals.size(); ++lane, ++cell) {
      *entry = {bucket, lane, *cell};
      entry += !cell->is_empty();
    }
  }
  return {entries_.data(), entry};
}

/// A boundary between two buckets counts in the bounds of both. So the best has rows on either
/// side, whose codes give its threshold.
Listing Shortlist::rows_that_reach(double bar, const Tally& tally, u32 missing) {
  const auto [codes, cells, lanes] = tally.listing();
  const size_t lane_count = labels_.totals.size();
  if (codes_.size() < codes.size() + table_.size()) {
    codes_.resize(codes.size() + table_.size());
    cells_.resize(codes_.size());
    lanes_.resize(codes_.size());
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
    for (u32 lane = 0; lane < lane_count; ++lane) {
      Cell sum;
      for (u32 bucket = begin; bucket < end; ++bucket) sum += lanes_of(bucket)[lane];
      codes_[count] = begin == bucket_count_ ? missing : base_ + (end << shift_) - 1;
      cells_[count] = sum;
      lanes_[count] = lane;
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
    cells_[i] = cells[place];
    lanes_[i] = lanes[place];
  }
  return {{codes_.data(), count}, cells_.data(), lanes_.data()};
}

}  // namespace bocage::forest
