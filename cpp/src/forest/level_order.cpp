#include "forest/level_order.h"

#include "base/ordering.h"
#include "base/radix_sort.h"
#include "split/categorical.h"

namespace bocage::forest {
namespace {

constexpr u64 kLevelMask = (u64{1} << 30) - 1;  // of a sort key; the rest is nearly a float
constexpr size_t kMostForCounting = 128;
constexpr size_t kMostLevelsUnpooled = 8;
constexpr u32 kFewestRowsForMean = 4;
constexpr size_t kPool = 0;  // stands for all the rare levels

u64 key_of(Cell sums, size_t level) {
  return (ordered_bits(double(sums.amount) / sums.weight()) & ~kLevelMask) | level;
}

}  // namespace

void LevelOrder::find_levels(std::span<const Entry> entries, u32 lane) {
  if (ordered_.size() < entries.size()) {
    ordered_.resize(entries.size());
    levels_.resize(entries.size() + 1);
    keys_.resize(2 * entries.size() + 1);
    rare_levels_.resize(entries.size());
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

std::span<const u64> LevelOrder::sort_keys(size_t count) {
  const std::span keys(keys_.data(), count);
  u64* spare = keys_.data() + count;
  if (count <= kMostForCounting) {
    sort_by_counting(keys, spare);
    return {spare, count};
  }
  u64 varying = 0;
  for (const u64 key : keys) varying |= key ^ keys[0];
  return {radix_sort(keys, spare, varying & ~kLevelMask, [](u64 key) { return key; }), count};
}

inline Entry* LevelOrder::append(size_t level, u32 new_code, std::span<const Entry> entries,
                                 Entry* next) {
  levels_[level].new_code = new_code;
  for (size_t i = levels_[level - 1].end; i < levels_[level].end; ++i) {
    *next++ = {new_code, entries[i].lane, entries[i].cell};
  }
  return next;
}

std::span<const Entry> LevelOrder::by_mean(std::span<const Entry> entries, u32 lane) {
  find_levels(entries, lane);
  const u32 fewest_rows = level_count_ > kMostLevelsUnpooled ? kFewestRowsForMean : 0;
  size_t keys = 0, rare = 0;
  Cell pool;
  for (size_t level = 1; level <= level_count_; ++level) {
    const Cell sums = levels_[level].through - levels_[level - 1].through;
    const u64 is_rare = sums.rows() < fewest_rows;
    keys_[keys] = key_of(sums, level);
    keys += 1 - is_rare;
    rare_levels_[rare] = u32(level);
    rare += is_rare;
    pool += {sums.amount * i64(is_rare), sums.mass * is_rare};
  }
  if (rare > 0) keys_[keys++] = key_of(pool, kPool);

  Entry* next = ordered_.data();
  u32 rank = 0;
  for (const u64 key : sort_keys(keys)) {
    if ((key & kLevelMask) != kPool) {
      next = append(key & kLevelMask, rank++, entries, next);
      continue;
    }
    for (size_t i = 0; i < rare; ++i) next = append(rare_levels_[i], rank++, entries, next);
  }
  return {ordered_.data(), entries.size()};
}

std::span<const Entry> LevelOrder::at_random(std::span<const Entry> entries, RandomStream& random) {
  find_levels(entries, 0);
  for (size_t i = 0; i < level_count_; ++i) keys_[i] = (random.bits() & ~kLevelMask) | (i + 1);
  const u32 last_left = random.below(u32(level_count_ - 1));
  Entry* next = ordered_.data();
  u32 rank = 0;
  for (const u64 key : sort_keys(level_count_)) {
    next = append(key & kLevelMask, rank++ > last_left, entries, next);
  }
  return {ordered_.data(), entries.size()};
}

void LevelOrder::list_side(u32 cut, bool at_most, std::vector<u32>& codes) const {
  codes.resize(level_count_);
  size_t count = 0;
  for (const Level& level : std::span(levels_).subspan(1, level_count_)) {
    codes[count] = level.code;
    count += (level.new_code <= cut) == at_most;
  }
  codes.resize(count);
}

}  // namespace bocage::forest
