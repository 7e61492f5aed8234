#include "forest/level_order.h"

#include <cmath>

#include "base/ordering.h"
#include "base/radix_sort.h"
#include "split/categorical.h"

namespace bocage::forest {
namespace {

constexpr u64 kLevelMask = (u64{1} << 30) - 1;  // of a sort key; the rest is nearly a float
constexpr int kHashBits = 22;                   // two passes of the radix sort
constexpr size_t kMostForCounting = 128;
constexpr u32 kFewestRowsForMean = 4;
constexpr size_t kPool = 0;  // stands for all the rare levels

u64 key_of(Cell sums, size_t level) {
  return (ordered_bits(double(sums.amount) / sums.weight()) & ~kLevelMask) | level;
}

}  // namespace

void LevelOrder::load(std::span<const Entry> entries, u32 lane) {
  entries_ = entries;
  ordered_count_ = next_rank_ = 0;
  if (ordered_.size() < entries.size()) {
    ordered_.resize(entries.size());
    levels_.resize(entries.size() + 1);
    keys_.resize(4 * entries.size() + 4);
  }
  Level* level = levels_.data();
  Cell through;
  u32 previous = ~u32{0};
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    through += {entry.cell.amount * i64(entry.lane == lane), entry.cell.mass};
    level += entry.code != previous;
    *level = {through, previous = entry.code, 0, i + 1};
  }
  level_count_ = size_t(level - levels_.data());
}

/// A one-way analysis of variance. Over all shuffles of n rows among K levels, the squares between
/// levels have a mean of about K - 1 variances, and a variance of 2 (K - 1) (n - K) / n squared
/// ones. A weight is not that many independent rows, so each level counts for its sum(w^2) /
/// sum(w).
bool LevelOrder::levels_differ(const LaneSpread& spread, double deviations) const {
  const Cell total = levels_[level_count_].through;
  if (level_count_ == total.rows()) return false;
  const double rows = total.rows();
  const double unevenness = spread.typical_weight * rows / total.weight() - 1;
  double between = 0;
  double by_chance = -spread.typical_weight;
  for (size_t level = 1; level <= level_count_; ++level) {
    const Cell sums = sums_of(level);
    const double gap = double(sums.amount) - spread.mean * sums.weight();
    const double per_row = 1.0 / sums.rows();
    between += gap * gap / sums.weight();
    by_chance += sums.weight() * per_row * (1 + unevenness * (1 - per_row));
  }
  const auto levels = double(level_count_);
  const double deviation =
      spread.typical_weight * std::sqrt(2 * (levels - 1) * (rows - levels) / rows);
  const double variance = spread.squares / (total.weight() - spread.typical_weight);
  return between > variance * (by_chance + deviations * deviation);
}

u64 LevelOrder::hash_of(size_t level, u64 key) const {
  return u64{row_hash(key, levels_[level].code) >> (32 - kHashBits)} << 32 | level;
}

/// Sorts a run of `keys_`. The result stays valid while other runs are sorted.
std::span<const u64> LevelOrder::sort_keys(size_t first, size_t count) {
  const std::span keys(keys_.data() + first, count);
  u64* spare = keys.data() + keys_.size() / 2;
  if (count <= kMostForCounting) {
    sort_by_counting(keys, spare);
    return {spare, count};
  }
  u64 varying = 0;
  for (const u64 key : keys) varying |= key ^ keys[0];
  return {radix_sort(keys, spare, varying & ~kLevelMask, [](u64 key) { return key; }), count};
}

inline void LevelOrder::append(size_t level) {
  const u32 rank = levels_[level].rank = next_rank_++;
  Entry* next = ordered_.data() + ordered_count_;
  for (size_t i = levels_[level - 1].end; i < levels_[level].end; ++i) {
    *next++ = {rank, entries_[i].lane, entries_[i].cell};
  }
  ordered_count_ = size_t(next - ordered_.data());
}

std::span<const Entry> LevelOrder::by_mean(u64 key) {
  const u32 fewest_rows = level_count_ > kFewLevels ? kFewestRowsForMean : 0;
  const size_t first_rare = level_count_ + 1;
  size_t common = 0, rare = 0;
  Cell pool;
  for (size_t level = 1; level <= level_count_; ++level) {
    const Cell sums = sums_of(level);
    const u64 is_rare = sums.rows() < fewest_rows;
    keys_[common] = key_of(sums, level);
    common += 1 - is_rare;
    keys_[first_rare + rare] = hash_of(level, key);
    rare += is_rare;
    pool += {sums.amount * i64(is_rare), sums.mass * is_rare};
  }
  if (rare > 0) keys_[common++] = key_of(pool, kPool);

  for (const u64 sorted : sort_keys(0, common)) {
    if ((sorted & kLevelMask) != kPool) {
      append(sorted & kLevelMask);
      continue;
    }
    for (const u64 hash : sort_keys(first_rare, rare)) append(hash & kLevelMask);
  }
  return {ordered_.data(), ordered_count_};
}

std::span<const Entry> LevelOrder::by_hash(u64 key) {
  for (size_t level = 1; level <= level_count_; ++level) keys_[level - 1] = hash_of(level, key);
  for (const u64 hash : sort_keys(0, level_count_)) append(hash & kLevelMask);
  return {ordered_.data(), ordered_count_};
}

std::span<const Entry> LevelOrder::cut_at_random(RandomStream& random) {
  const u32 cut = random.below(u32(level_count_ - 1));
  for (Entry& entry : std::span(ordered_.data(), ordered_count_)) {
    entry.code = cut + (entry.code > cut);
  }
  return {ordered_.data(), ordered_count_};
}

void LevelOrder::list_side(u32 cut, bool at_most, std::vector<u32>& codes) const {
  codes.resize(level_count_);
  size_t count = 0;
  for (const Level& level : std::span(levels_).subspan(1, level_count_)) {
    codes[count] = level.code;
    count += (level.rank <= cut) == at_most;
  }
  codes.resize(count);
}

}  // namespace bocage::forest
