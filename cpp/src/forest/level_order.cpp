#include "forest/level_order.h"

#include <cmath>
#include <utility>

#include "base/network_sort.h"
#include "base/ordering.h"
#include "base/radix_sort.h"

namespace bocage::forest {
namespace {

constexpr u64 kLevelMask = (u64{1} << 30) - 1;  // of a sort key; the bits above order it
constexpr int kHashBits = 22;                   // two passes of the radix sort
constexpr u32 kFewestRowsForMean = 4;
constexpr double kDeviationsForNeighbours = 3;
constexpr double kMostNoiseIfDominant = 0.5;  // variance within levels, as a share of all
constexpr size_t kPool = 0;                   // stands for all the rare levels

u64 key_of(LabelSums sums, size_t level) {
  return (ordered_bits(double(sums.amount) / sums.weight()) & ~kLevelMask) | level;
}

}  // namespace

void LevelOrder::load(std::span<const Entry> entries, OutputSet outputs) {
  entries_ = entries;
  ordered_count_ = next_position_ = 0;
  if (ordered_.size() < entries.size()) {
    ordered_.resize(entries.size());
    levels_.resize(entries.size() + 1);
    keys_.resize(4 * entries.size() + 4 + 2 * kNetworkPadding / sizeof(u64));
  }
  Level* level = levels_.data();
  LabelSums through;
  u32 previous = ~u32{0};
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    through += {entry.sums.amount * i64(outputs.contains(entry.output)), entry.sums.mass};
    level += entry.code != previous;
    *level = {through, previous = entry.code, 0, i + 1};
  }
  level_count_ = size_t(level - levels_.data());
}

/// A one-way analysis of variance. Over all shuffles of n rows among K levels, the squares between
/// levels have a mean of about K - 1 variances, and a variance of 2 (K - 1) (n - K) / n squared
/// ones. A weight is not that many independent rows, so each level counts for its sum(w^2) /
/// sum(w).
///
/// Neighbours are compared by the products of their standardised gaps from the node's mean. In a
/// random order of the levels, each product is as likely to be negative as positive.
LevelEffects LevelOrder::test(const OutputSpread& spread, double deviations) const {
  const LabelSums total = levels_[level_count_].through;
  if (level_count_ == total.rows() && level_count_ <= kFewLevels) return {};
  const double rows = total.rows();
  const double unevenness = spread.typical_weight * rows / total.weight() - 1;
  double between = 0;
  double by_chance = -spread.typical_weight;
  double products = 0, squared_products = 0, pair_weights = 0;
  double last_gap = 0, last_root = 0;
  for (size_t level = 1; level <= level_count_; ++level) {
    const LabelSums sums = sums_of(level);
    const double root = std::sqrt(double(sums.weight()));
    const double gap = (double(sums.amount) - spread.mean * sums.weight()) / root;
    const double product = gap * std::exchange(last_gap, gap);
    products += product;
    squared_products += product * product;
    pair_weights += root * std::exchange(last_root, root);
    const double per_row = 1.0 / sums.rows();
    between += gap * gap;
    by_chance += sums.weight() * per_row * (1 + unevenness * (1 - per_row));
  }
  const auto levels = double(level_count_);
  const double deviation =
      spread.typical_weight * std::sqrt(2 * (levels - 1) * (rows - levels) / rows);
  const double variance = spread.squares / (total.weight() - spread.typical_weight);
  // Two estimates of variance: of the levels' true means, and of the part that neighbours share.
  const double of_levels = (between - variance * by_chance) / total.weight();
  const double shared = products / pair_weights;
  const bool are_alike = products > kDeviationsForNeighbours * std::sqrt(squared_products);
  const bool differ = levels < rows && between > variance * (by_chance + deviations * deviation);
  const double within =
      (spread.squares - between) / (total.weight() - spread.typical_weight - by_chance);
  return {.levels_differ = differ,
          .levels_dominate = differ && within < kMostNoiseIfDominant * variance,
          .neighbours_are_alike = are_alike,
          .code_order_suffices = are_alike && 2 * shared > of_levels};
}

/// Sorts a run of `keys_`. The result stays valid while other runs are sorted. The keys' levels
/// must ascend, or the two sorts would break ties differently.
std::span<const u64> LevelOrder::sort_keys(size_t first, size_t count) {
  const std::span keys(keys_.data() + first, count);
  u64* spare = keys.data() + keys_.size() / 2;
  if (count <= most_for_network<u64>()) {
    network_sort_64({spare, std::copy(keys.begin(), keys.end(), spare)});
    return {spare, count};
  }
  u64 varying = 0;
  for (const u64 key : keys) varying |= key ^ keys[0];
  return {radix_sort(keys, spare, varying & ~kLevelMask, [](u64 key) { return key; }), count};
}

inline void LevelOrder::append(size_t level) {
  const u32 position = levels_[level].position = next_position_++;
  Entry* next = ordered_.data() + ordered_count_;
  for (size_t i = levels_[level - 1].end; i < levels_[level].end; ++i) {
    *next++ = {position, entries_[i].output, entries_[i].sums};
  }
  ordered_count_ = size_t(next - ordered_.data());
}

/// Appends the levels in a run of `keys_`, where they ascend.
void LevelOrder::append_all(size_t first, size_t count, Shuffle shuffle) {
  const std::span levels(keys_.data() + first, count);
  if (shuffle) {
    for (u64& level : levels) {
      level |= u64{row_hash(*shuffle, levels_[level].code) >> (32 - kHashBits)} << 32;
    }
  }
  for (const u64 key : shuffle ? sort_keys(first, count) : levels) append(key & kLevelMask);
}

std::span<const Entry> LevelOrder::by_mean(Shuffle shuffle, bool pools_rare) {
  const u32 fewest_rows = pools_rare && level_count_ > kFewLevels ? kFewestRowsForMean : 0;
  const size_t first_rare = level_count_ + 1;
  size_t common = kPool + 1, rare = 0;
  LabelSums pool;
  for (size_t level = 1; level <= level_count_; ++level) {
    const LabelSums sums = sums_of(level);
    const u64 is_rare = sums.rows() < fewest_rows;
    keys_[common] = key_of(sums, level);
    common += 1 - is_rare;
    keys_[first_rare + rare] = level;
    rare += is_rare;
    pool += {sums.amount * i64(is_rare), sums.mass * is_rare};
  }
  if (rare > 0) keys_[kPool] = key_of(pool, kPool);

  const size_t first = rare > 0 ? kPool : kPool + 1;
  for (const u64 sorted : sort_keys(first, common - first)) {
    const size_t level = sorted & kLevelMask;
    level == kPool ? append_all(first_rare, rare, shuffle) : append(level);
  }
  return {ordered_.data(), ordered_count_};
}

std::span<const Entry> LevelOrder::without_targets(Shuffle shuffle) {
  std::iota(keys_.data(), keys_.data() + level_count_, 1);
  append_all(0, level_count_, shuffle);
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
    count += (level.position <= cut) == at_most;
  }
  codes.resize(count);
}

void LevelOrder::add_neighbours(u32 missing, size_t most, std::vector<u32>& codes) {
  const size_t last = level_count_ - (levels_[level_count_].code == missing);
  // Codes far outside the node's were probably split off above it, and need no naming.
  const u32 margin = 4 * ((levels_[last].code - levels_[1].code) / u32(last) + 1);
  const auto end_of = [&](size_t level) -> size_t {
    if (level == 0) return levels_[1].code - std::min(margin, levels_[1].code);
    if (level == last) return std::min(levels_[last].code + 1 + margin, missing);
    return (levels_[level].code + levels_[level + 1].code) / 2 + 1;
  };
  code_runs_.clear();
  size_t level = 1, count = 0;
  for (const u32 code : codes) {
    while (levels_[level].code < code) ++level;
    count += code_runs_.emplace_back(Range{end_of(level - 1), end_of(level)}).size();
  }
  if (count > most) return;
  codes.clear();
  for (const Range run : code_runs_) {
    for (size_t code = run.begin; code < run.end; ++code) codes.push_back(u32(code));
  }
}

}  // namespace bocage::forest
