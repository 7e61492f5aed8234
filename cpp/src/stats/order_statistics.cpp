#include "stats/order_statistics.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "base/math.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr size_t kRowsPerTask = 8192;
constexpr size_t kRowsPerBucket = 8;
constexpr size_t kProbedRows = 64;
constexpr u32 kNoBucket = ~u32{0};

/// A row that may still be its group's quantile.
struct Candidate {
  i64 key;
  i64 weight;
  u32 group;
};

int bucket_bits(size_t rows, size_t groups) {
  return std::clamp(int(std::bit_width(rows / groups / kRowsPerBucket)), 4, 8);
}

/// A guess at the scale of the values. A poor one costs time, not accuracy.
double probe_largest(Residuals values, Collective& ranks) {
  double largest = 0;
  for (size_t row = 0; row < values.rows; row += divide_up(values.rows, kProbedRows)) {
    largest = math::max(largest, std::fabs(values[row]));
  }
  global_max(ranks, {&largest, 1});
  return largest;
}

class Selection {
 public:
  Selection(size_t groups, Collective& ranks) : ranks_(ranks), wanted_(groups), chosen_(groups) {}

  /// The only passes over all rows. A loss's residuals have their quantile near 0, where octave
  /// buckets are narrowest, so few candidates are left.
  void sift(Residuals values, const WholeWeights& weights, RowGroups groups, double level) {
    const int bits = bucket_bits(size_t(global_sum(ranks_, i64(values.rows))), groups.count);
    const double largest = probe_largest(values, ranks_);
    const std::unique_ptr<u8[]> memory(new u8[values.rows]);
    u8* const buckets = memory.get();
    const auto counts =
        count_rows(ranks_, values.rows, groups.count << bits, [&](Range rows, i64* counters) {
          octave_buckets(values, rows, largest, bits, buckets);
          count_buckets(rows, buckets, weights, groups, bits, counters);
        });
    for (size_t group = 0; group < groups.count; ++group) {
      const i64* counters = &counts[group << bits];
      const i64 total = std::accumulate(counters, counters + (1 << bits), i64{0});
      wanted_[group] = std::max<i64>(1, i64(std::ceil(level * double(total))));
    }
    choose_buckets(counts, bits);
    gather(values, buckets, weights, groups);
  }

  /// Cuts each group's range of keys into equal buckets, until the range is one key.
  std::vector<double> narrow() {
    const size_t groups = wanted_.size();
    std::vector<double> quantiles(groups, kMissing);
    std::vector<int> shifts(groups);
    for (;;) {
      const std::vector<i64> bounds = key_bounds();
      const auto least = [&](size_t group) { return ~bounds[2 * group]; };
      const auto past_least = [&](size_t group, i64 key) { return u64(key) - u64(least(group)); };
      const int bits = bucket_bits(size_t(bounds.back()), groups);
      bool settled = true;
      for (size_t group = 0; group < groups; ++group) {
        if (chosen_[group] == kNoBucket) continue;
        const u64 width = past_least(group, bounds[2 * group + 1]);
        shifts[group] = std::max(int(std::bit_width(width)) - bits, 0);
        settled &= width == 0;
        if (width > 0) continue;
        quantiles[group] = math::from_order_key(least(group));
        chosen_[group] = kNoBucket;
      }
      if (settled) return quantiles;

      const auto bucket = [&](const Candidate& row) {
        return past_least(row.group, row.key) >> shifts[row.group];
      };
      keep_if([&](const Candidate& row) { return chosen_[row.group] != kNoBucket; });
      std::vector<i64> counts(groups << bits);
      for (const Candidate& row : candidates_) {
        counts[(size_t{row.group} << bits) + bucket(row)] += row.weight;
      }
      ranks_.allreduce(counts, Reduction::sum);
      choose_buckets(counts, bits);
      keep_if([&](const Candidate& row) { return bucket(row) == chosen_[row.group]; });
    }
  }

 private:
  static void count_buckets(Range rows, const u8* buckets, const WholeWeights& weights,
                            RowGroups groups, int bits, i64* __restrict counters) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      counters[(size_t{groups.group(row)} << bits) + buckets[row]] +=
          weights[row] * groups.takes_part(row);
    }
  }

  void choose_buckets(const std::vector<i64>& counts, int bits) {
    for (size_t group = 0; group < wanted_.size(); ++group) {
      const i64* counters = &counts[group << bits];
      const u32 end = 1u << bits;
      u32 bucket = 0;
      while (bucket < end && counters[bucket] < wanted_[group])
        wanted_[group] -= counters[bucket++];
      chosen_[group] = bucket < end ? bucket : kNoBucket;
    }
  }

  void gather(Residuals values, const u8* buckets, const WholeWeights& weights, RowGroups groups) {
    std::vector<std::vector<Candidate>> by_task(divide_up(values.rows, kRowsPerTask));
    parallel_blocks(values.rows, kRowsPerTask, [&](Range rows, size_t) {
      const u32* chosen = chosen_.data();
      u32 found[kRowsPerTask];
      size_t count = 0;
      for (size_t row = rows.begin; row < rows.end; ++row) {
        found[count] = u32(row);
        count += buckets[row] == chosen[groups.group(row)];
      }
      std::vector<Candidate> kept;
      kept.reserve(count);
      for (const u32 row : std::span(found, count)) {
        if (!groups.takes_part(row)) continue;
        kept.push_back({math::order_key(values[row]), weights[row], groups.group(row)});
      }
      by_task[rows.begin / kRowsPerTask] = std::move(kept);
    });
    for (const auto& kept : by_task)
      candidates_.insert(candidates_.end(), kept.begin(), kept.end());
  }

  /// Over all ranks: for each group the complement of its least key and its greatest key, so that
  /// one maximum finds both. Last comes the most candidates that any rank has.
  std::vector<i64> key_bounds() const {
    std::vector<i64> bounds(2 * wanted_.size() + 1, std::numeric_limits<i64>::min());
    for (const Candidate& row : candidates_) {
      i64* pair = &bounds[2 * size_t{row.group}];
      pair[0] = std::max(pair[0], ~row.key);
      pair[1] = std::max(pair[1], row.key);
    }
    bounds.back() = i64(candidates_.size());
    ranks_.allreduce(bounds, Reduction::max);
    return bounds;
  }

  template <class Predicate>
  void keep_if(const Predicate& keep) {
    size_t kept = 0;
    for (const Candidate row : candidates_) {
      candidates_[kept] = row;
      kept += keep(row);
    }
    candidates_.resize(kept);
  }

  Collective& ranks_;
  std::vector<i64> wanted_;  // the weight of a group's candidates up to and with its quantile
  std::vector<u32> chosen_;  // the bucket that holds it; kNoBucket once the group is done
  std::vector<Candidate> candidates_;
};

}  // namespace

WholeWeights::WholeWeights(size_t rows, std::span<const double> weights, Collective& ranks)
    : all_one_(global_sum(ranks, !weights.empty()) == 0) {
  if (all_one_) return;
  const auto weight = [&](size_t row) { return weights.empty() ? 1 : weights[row]; };
  const double total = sum_rows(ranks, rows, weight);
  // A power of two keeps whole weights in exact proportion.
  const double scale = std::ldexp(1, 51 - std::ilogb(total));
  weights_.resize(rows);
  for (size_t row = 0; row < rows; ++row)
    weights_[row] = std::max<i64>(1, i64(weight(row) * scale));
}

std::vector<i64> count_rows(Collective& ranks, size_t rows, size_t counters,
                            FunctionRef<void(Range, i64*)> count) {
  constexpr size_t kCacheLine = 8;  // spare counters, so that threads never write to the same line
  std::vector<std::vector<i64>> by_thread(thread_count());
  parallel_blocks(rows, kRowsPerTask, [&](Range run, size_t thread) {
    by_thread[thread].resize(counters + kCacheLine);
    count(run, by_thread[thread].data());
  });
  std::vector<i64> totals = std::move(by_thread[0]);
  totals.resize(counters);
  for (const std::vector<i64>& part : std::span(by_thread).subspan(1)) {
    if (part.empty()) continue;
    for (size_t counter = 0; counter < counters; ++counter) totals[counter] += part[counter];
  }
  ranks.allreduce(totals, Reduction::sum);
  return totals;
}

std::vector<double> group_quantiles(Residuals values, const WholeWeights& weights, RowGroups groups,
                                    double level, Collective& ranks) {
  Selection selection(groups.count, ranks);
  selection.sift(values, weights, groups, level);
  return selection.narrow();
}

double overall_quantile(Residuals values, const WholeWeights& weights, double level,
                        Collective& ranks) {
  const auto at = [&](double share) {
    return group_quantiles(values, weights, {}, share, ranks)[0];
  };
  if (!weights.all_one()) return at(level);
  const double rows = double(global_sum(ranks, i64(values.rows)));
  if (rows == 0) return kMissing;
  const double position = level * (rows - 1);
  const double index = std::floor(position);
  const double below = at((index + 0.5) / rows);
  if (position == index) return below;
  return below + (position - index) * (at((index + 1.5) / rows) - below);
}

}  // namespace bocage
