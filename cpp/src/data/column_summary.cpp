#include "data/column_summary.h"

#include <bit>
#include <utility>

#include "base/random.h"

namespace bocage {

void ColumnSummary::add_counts(std::span<const ValueCount> more, size_t most) {
  if (many_valued) return;
  counts.insert(counts.end(), more.begin(), more.end());
  std::sort(counts.begin(), counts.end(), [](auto a, auto b) { return a.value < b.value; });
  size_t distinct = 0;
  for (const ValueCount entry : counts) {
    if (distinct > 0 && counts[distinct - 1].value == entry.value) {
      counts[distinct - 1].count += entry.count;
    } else {
      counts[distinct++] = entry;
    }
  }
  counts.resize(distinct);
  if (distinct > most) give_up_counting();
}

void ColumnSummary::merge(const ColumnSummary& other, size_t most) {
  census.add(other.census);
  sampled_missing += other.sampled_missing;
  sample.insert(sample.end(), other.sample.begin(), other.sample.end());
  other.many_valued ? give_up_counting() : add_counts(other.counts, most);
}

SummaryWriter::SummaryWriter(size_t most_distinct)
    : most_distinct_(most_distinct), table_(std::bit_ceil(4 * most_distinct)) {}

void SummaryWriter::add(ColumnSummary& summary, std::span<double> values,
                        std::span<const u32> sampled) {
  const size_t start = summary.sample.size();
  const Census census = take_census(values);
  summary.census.add(census);
  if (sampled.size() == values.size()) {
    summary.sampled_missing += census.missing;
    values = values.first(keep_nonzero(values));
    summary.sample.insert(summary.sample.end(), values.begin(), values.end());
  } else {
    summary.sample.resize(start + sampled.size());
    const std::span<double> added = std::span(summary.sample).subspan(start);
    for (size_t i = 0; i < sampled.size(); ++i) added[i] = values[sampled[i]];
    if (census.missing > 0) summary.sampled_missing += take_census(added).missing;
    summary.sample.resize(start + keep_nonzero(added));
    if (!summary.many_valued) values = values.first(keep_nonzero(values));
  }
  if (!summary.many_valued && !count(values)) summary.give_up_counting();
}

bool SummaryWriter::count(std::span<const double> values) {
  ValueCount* table = table_.data();
  const size_t mask = table_.size() - 1;
  const int shift = std::countl_zero(u64{mask});
  for (const double value : values) {
    const u64 bits = std::bit_cast<u64>(value);
    size_t index = (bits ^ (bits >> 32)) * kGoldenRatio >> shift;
    while (std::bit_cast<u64>(table[index].value) != bits) {
      if (table[index].value != 0) {
        index = (index + 1) & mask;
        continue;
      }
      if (used_.size() == most_distinct_) return false;
      table[index].value = value;
      used_.push_back(u32(index));
    }
    ++table[index].count;
  }
  return true;
}

void SummaryWriter::finish(ColumnSummary& summary) {
  found_.clear();
  for (const u32 index : used_) found_.push_back(std::exchange(table_[index], {}));
  used_.clear();
  summary.add_counts(found_, most_distinct_);
}

}  // namespace bocage
