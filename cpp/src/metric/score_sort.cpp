// A distribution sort. Rows are dealt into buckets that are evenly spaced between the least and the
// greatest, and each bucket is dealt again, until an insertion sort has next to nothing left to do.
#include "metric/score_sort.h"

#include <array>
#include <bit>
#include <utility>

#include "base/math.h"
#include "base/parallel.h"

namespace bocage {
namespace {

constexpr size_t kFewRows = 24;
constexpr int kMostBucketBits = 12;
constexpr size_t kFirstBuckets = 256;
constexpr size_t kRowsPerTask = 16384;
constexpr size_t kProbedRows = 256;

using Rows = std::span<ScoredRow>;

void insertion_sort(Rows from, ScoredRow* to) {
  for (size_t next = 0; next < from.size(); ++next) {
    const ScoredRow row = from[next];
    size_t place = next;
    for (; place > 0 && to[place - 1].key > row.key; --place) to[place] = to[place - 1];
    to[place] = row;
  }
}

/// Buckets are evenly spaced in key, so each level settles at least five more of its 64 bits.
void sort_serially(Rows rows, ScoredRow* spare) {
  if (rows.size() <= kFewRows) return insertion_sort(rows, rows.data());
  i64 least = rows[0].key, greatest = least;
  for (const ScoredRow& row : rows) {
    least = std::min(least, row.key);
    greatest = std::max(greatest, row.key);
  }
  if (least == greatest) return;
  const int bits = std::min(int(std::bit_width(rows.size())) + 1, kMostBucketBits);
  const u64 width = u64(greatest) - u64(least);
  const int shift = std::max(int(std::bit_width(width)) - bits, 0);
  const auto bucket = [&](const ScoredRow& row) { return (u64(row.key) - u64(least)) >> shift; };

  std::vector<u32> next((width >> shift) + 1);
  for (const ScoredRow& row : rows) ++next[bucket(row)];
  std::vector<Range> crowded;
  u32 start = 0;
  for (u32& place : next) {
    const u32 count = place;
    if (count > kFewRows) crowded.push_back({start, start + count});
    place = start;
    start += count;
  }
  for (const ScoredRow& row : rows) spare[next[bucket(row)]++] = row;
  for (const Range run : crowded) sort_serially({spare + run.begin, run.size()}, &rows[run.begin]);
  insertion_sort({spare, rows.size()}, rows.data());
}

/// Evenly spaced in score, which spreads rows better than keys do when scores have both signs.
class FirstBuckets {
 public:
  explicit FirstBuckets(Rows rows) {
    double greatest = -kInfinity;
    for (size_t i = 0; i < rows.size(); i += divide_up(rows.size(), kProbedRows)) {
      least_ = math::min(least_, math::from_order_key(rows[i].key));
      greatest = math::max(greatest, math::from_order_key(rows[i].key));
    }
    scale_ = greatest > least_ ? kFirstBuckets / (greatest - least_) : 1;
  }

  size_t operator()(const ScoredRow& row) const {
    const double position = (math::from_order_key(row.key) - least_) * scale_;
    return u32(math::min(kFirstBuckets - 1, math::max(0, position)));
  }

 private:
  double least_ = kInfinity;
  double scale_;
};

}  // namespace

void sort_by_key(Rows rows, Rows spare) {
  const FirstBuckets bucket(rows);
  std::vector<std::array<u32, kFirstBuckets>> next(divide_up(rows.size(), kRowsPerTask));
  parallel_blocks(rows.size(), kRowsPerTask, [&](Range run, size_t) {
    auto& counts = next[run.begin / kRowsPerTask];
    for (const ScoredRow& row : rows.subspan(run.begin, run.size())) ++counts[bucket(row)];
  });
  std::array<u32, kFirstBuckets + 1> starts = {};
  for (size_t index = 0; index < kFirstBuckets; ++index) {
    u32 start = starts[index];
    for (auto& places : next) start += std::exchange(places[index], start);
    starts[index + 1] = start;
  }
  parallel_blocks(rows.size(), kRowsPerTask, [&](Range run, size_t) {
    auto& places = next[run.begin / kRowsPerTask];
    for (const ScoredRow& row : rows.subspan(run.begin, run.size())) {
      spare[places[bucket(row)]++] = row;
    }
  });
  parallel_for(kFirstBuckets, [&](size_t index, size_t) {
    const Rows own = spare.subspan(starts[index], starts[index + 1] - starts[index]);
    sort_serially(own, rows.data() + starts[index]);
    std::copy(own.begin(), own.end(), rows.data() + starts[index]);
  });
}

}  // namespace bocage
