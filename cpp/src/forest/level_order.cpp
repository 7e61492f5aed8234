#include "forest/level_order.h"

#include "base/ordering.h"
#include "exact/radix_sort.h"
#include "split/categorical.h"

namespace bocage::forest {
namespace {

constexpr u64 kIndexMask = (u64{1} << 28) - 1;  // of a sort key; the rest keeps a float's precision
constexpr size_t kMostForCounting = 128;
constexpr size_t kMostLevelsUnpooled = 8;
constexpr u32 kFewestRowsForMean = 4;

}  // namespace

void LevelOrder::find_levels(std::span<const Entry> entries, u32 lane) {
  levels_.clear();
  for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    Cell sum;
    for (; end < entries.size() && entries[end].code == entries[begin].code; ++end) {
      sum += {entries[end].lane == lane ? entries[end].cell.amount : 0, entries[end].cell.mass};
    }
    levels_.push_back({sum, double(sum.amount) / sum.weight(), entries[begin].code, 0, {begin, end}});
  }
}

/// Many levels of a few rows each can be ordered to fit any noise, and would win every split. So
/// they share their joint mean, which leaves them in the order of their codes.
void LevelOrder::pool_rare_levels() {
  if (levels_.size() <= kMostLevelsUnpooled) return;
  Cell pool;
  for (const Level& level : levels_) pool += level.sum.rows() < kFewestRowsForMean ? level.sum : Cell{};
  if (pool.is_empty()) return;
  const double mean = double(pool.amount) / pool.weight();
  for (Level& level : levels_) level.key = level.sum.rows() < kFewestRowsForMean ? mean : level.key;
}

void LevelOrder::sort_levels() {
  const size_t count = levels_.size();
  keys_.resize(2 * count);
  u64 varying = 0;
  for (size_t i = 0; i < count; ++i) {
    keys_[i] = (ordered_bits(levels_[i].key) & ~kIndexMask) | i;
    varying |= keys_[i] ^ keys_[0];
  }
  const std::span keys(keys_.data(), count);
  u64* sorted = keys_.data() + count;
  if (count <= kMostForCounting) {
    sort_by_counting(keys, sorted);
  } else {
    sorted = radix_sort(keys, sorted, varying & ~kIndexMask, [](u64 key) { return key; });
  }
  unsorted_.swap(levels_);
  levels_.resize(count);
  for (size_t i = 0; i < count; ++i) levels_[i] = unsorted_[sorted[i] & kIndexMask];
}

std::span<const Entry> LevelOrder::rewrite(std::span<const Entry> entries) {
  if (ordered_.size() < entries.size()) ordered_.resize(entries.size());
  Entry* next = ordered_.data();
  for (const Level& level : levels_) {
    for (size_t i = level.entries.begin; i < level.entries.end; ++i) {
      *next++ = {level.new_code, entries[i].lane, entries[i].cell};
    }
  }
  return {ordered_.data(), entries.size()};
}

std::span<const Entry> LevelOrder::by_mean(std::span<const Entry> entries, u32 lane) {
  find_levels(entries, lane);
  pool_rare_levels();
  sort_levels();
  for (u32 rank = 0; rank < levels_.size(); ++rank) levels_[rank].new_code = rank;
  return rewrite(entries);
}

std::span<const Entry> LevelOrder::at_random(std::span<const Entry> entries, RandomStream& random) {
  find_levels(entries, 0);
  for (Level& level : levels_) level.key = random.uniform();
  sort_levels();
  const u32 last_left = random.below(u32(levels_.size() - 1));
  for (u32 rank = 0; rank < levels_.size(); ++rank) levels_[rank].new_code = rank > last_left;
  return rewrite(entries);
}

void LevelOrder::list_side(u32 cut, bool at_most, std::vector<u32>& codes) const {
  codes.clear();
  for (const Level& level : levels_) {
    if ((level.new_code <= cut) == at_most) codes.push_back(level.code);
  }
}

}  // namespace bocage::forest
