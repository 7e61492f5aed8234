#include "forest/node_sorter.h"

#include <utility>

#include "base/radix_sort.h"
#include "forest/bisect.h"
#include "forest/small_sort.h"

namespace bocage::forest {
namespace {

constexpr size_t kTableSlots = 1 << 15;  // stays in the second-level cache
constexpr size_t kSlotsPerLabel = 4;     // sorting a label costs about this many empty table slots
constexpr size_t kScatteredBytes = 48;   // rows further apart in a column are read by row
constexpr size_t kCopies = 4;
constexpr size_t kHotTableSlots = 16;
constexpr size_t kLookUpCost = 16;  // of a bisection, in sequential reads

size_t small_sort_limit() { return kSmallSortSize >> (2 - int(active_isa())); }

}  // namespace

NodeSorter::NodeSorter(const NodeLabels& labels, size_t rows)
    : labels_(labels),
      codes_(rows),
      places_(rows),
      place_of_row_(rows),
      table_(std::min(kTableSlots, rows * labels.width * kSlotsPerLabel)),
      keys_(2 * rows),
      entries_((2 * rows + 1) * labels.width) {}

void NodeSorter::begin_node(std::span<const BagRow> rows) {
  rows_ = rows;
  knows_places_ = false;
}

bool NodeSorter::read(const CodedColumn& column) {
  const bool list_is_shorter = column.is_mostly_zero && column.exceptions.size() < rows_.size();
  list_is_shorter || !column.has_all_codes ? read_sparse(column) : read_dense(column);
  return lowest_ < highest_;
}

void NodeSorter::read_dense(const CodedColumn& column) {
  listed_ = rows_.size();
  has_unlisted_zeros_ = false;
  label_sums_ = labels_.label_sums.data();
  outputs_ = labels_.outputs.data();
  const auto gather = [&]<class Code>(const std::vector<Code>& codes_by_column) {
    const Column source = rows_.size() * kScatteredBytes < codes_by_column.size() * sizeof(Code)
                              ? column.codes_by_row
                              : Column{codes_by_column.data(), sizeof(Code)};
    u32 lowest = ~u32{0};
    u32 highest = 0;
    u32* codes = codes_.data();
    for (const BagRow& row : rows_) {
      const u32 code = *codes++ = source.stored<Code>(row.row);
      lowest = std::min(lowest, code);
      highest = std::max(highest, code);
    }
    lowest_ = lowest;
    highest_ = highest;
  };
  std::visit(gather, column.codes);
}

void NodeSorter::read_targets() {
  listed_ = rows_.size();
  has_unlisted_zeros_ = false;
  label_sums_ = labels_.label_sums.data();
  outputs_ = labels_.outputs.data();
  for (size_t i = 0; i < listed_; ++i) {
    u32 smaller = 0;
    for (const BagRow& other : rows_) smaller += other.first_target < rows_[i].first_target;
    codes_[i] = smaller;
  }
  lowest_ = 0;
  highest_ = u32(listed_ - 1);
}

/// Lists the codes and places of the column's exceptions that are in the node.
void NodeSorter::find_exceptions(const CodedColumn& column) {
  const auto& exceptions = column.exceptions;
  size_t listed = 0;
  const auto list = [&](size_t place, CodedColumn::Exception exception) {
    places_[listed] = u32(place);
    codes_[listed] = exception.code;
    listed += rows_[place].row == exception.row;
  };
  if (rows_.size() * kLookUpCost < exceptions.size()) {
    const auto row_at = [&](size_t index) { return exceptions[index].row; };
    for (size_t place = 0; place < rows_.size(); ++place) {
      list(place, exceptions[last_at_most(0, exceptions.size() - 1, rows_[place].row, row_at)]);
    }
  } else {
    if (!knows_places_) {
      for (u32 place = 0; place < rows_.size(); ++place) place_of_row_[rows_[place].row] = place;
      knows_places_ = true;
    }
    const size_t last_place = rows_.size() - 1;
    for (const auto exception : exceptions) {
      list(std::min<size_t>(place_of_row_[exception.row], last_place), exception);
    }
  }
  listed_ = listed;
}

void NodeSorter::read_sparse(const CodedColumn& column) {
  find_exceptions(column);
  has_unlisted_zeros_ = listed_ < rows_.size();
  zero_code_ = column.zero_code;
  lowest_ = highest_ = has_unlisted_zeros_ ? zero_code_ : codes_[0];
  const size_t width = labels_.width;
  if (listed_label_sums_.size() < listed_ * width) {
    listed_label_sums_.resize(listed_ * width);
    listed_outputs_.resize(listed_ * width);
  }
  for (size_t i = 0; i < listed_; ++i) {
    lowest_ = std::min(lowest_, codes_[i]);
    highest_ = std::max(highest_, codes_[i]);
    for (size_t target = 0; target < width; ++target) {
      listed_label_sums_[i * width + target] = labels_.label_sums[places_[i] * width + target];
      listed_outputs_[i * width + target] = labels_.outputs[places_[i] * width + target];
    }
  }
  label_sums_ = listed_label_sums_.data();
  outputs_ = listed_outputs_.data();
}

std::span<const u32> NodeSorter::read_all(const CodedColumn& column) {
  if (column.has_all_codes) {
    read_dense(column);
  } else {
    find_exceptions(column);
    // Spread out from the back, where no code that is still needed can be overwritten.
    for (size_t place = rows_.size(), left = listed_; place-- > 0;) {
      codes_[place] = left > 0 && places_[left - 1] == place ? codes_[--left] : column.zero_code;
    }
  }
  return {codes_.data(), rows_.size()};
}

u32 NodeSorter::highest_below(u32 limit) const {
  if (highest_ < limit) return highest_;
  u32 highest = has_unlisted_zeros_ ? zero_code_ : lowest_;
  for (size_t i = 0; i < listed_; ++i)
    highest = std::max(highest, codes_[i] < limit ? codes_[i] : 0);
  return highest;
}

u32 NodeSorter::last_code_at_most(const CodedColumn& column, double value, u32 highest) const {
  const CodeValues& values = column.values;
  if (listed_ > kLookUpCost * 2 || has_unlisted_zeros_ || values.has_bit_codes()) {
    return values.last_at_most(value, lowest_, highest - 1);
  }
  // These few loads overlap, where each step of a bisection would wait for the one before it.
  u32 last = lowest_;
  for (size_t i = 0; i < listed_; ++i) {
    const u32 code = std::min(codes_[i], highest - 1);
    last = std::max(last, code * u32(values.top(code) <= value));
  }
  return last;
}

void NodeSorter::coarsen(u32 cut, u32 missing) {
  const auto side_of = [=](u32 code) { return u32(code > cut) + u32(code == missing); };
  for (u32& code : std::span(codes_.data(), listed_)) code = side_of(code);
  zero_code_ = side_of(zero_code_);
  lowest_ = side_of(lowest_);
  highest_ = side_of(highest_);
}

void NodeSorter::replace(const Listing& shorter) {
  listed_ = shorter.codes.size();
  std::copy_n(shorter.codes.data(), listed_, codes_.data());
  label_sums_ = shorter.label_sums;
  outputs_ = shorter.outputs;
}

std::span<Entry> NodeSorter::order() {
  const size_t code_count = size_t{highest_} - lowest_ + 1;
  const size_t slots = code_count * labels_.totals.size();
  const size_t label_count = listed_ * labels_.width;
  size_t count = 0;
  if (slots == 2 && code_count == 2) {
    count = count_two_codes();
  } else if (slots <= kHotTableSlots && label_count >= 2 * kCopies * kHotTableSlots) {
    count = count_labels<kCopies>(code_count);
  } else if (slots <= std::min(kTableSlots, label_count * (listed_ > 64 ? kSlotsPerLabel : 1))) {
    count = count_labels<1>(code_count);
  } else {
    count = sort_labels();
  }
  return {entries_.data(), has_unlisted_zeros_ ? insert_zeros(count) : count};
}

/// Two codes and one output, as with a flag or a random threshold, need no table.
size_t NodeSorter::count_two_codes() {
  const u32* codes = codes_.data();
  LabelSums all, high;
  for (size_t i = 0; i < listed_; ++i) {
    const u64 mask = u64{0} - (codes[i] - lowest_);
    all += label_sums_[i];
    high += {label_sums_[i].amount & i64(mask), label_sums_[i].mass & mask};
  }
  entries_[0] = {lowest_, 0, all - high};
  entries_[1] = {highest_, 0, high};
  return 2;
}

/// Counting sort. An addition to a slot must wait for the one before it, which is slow in a very
/// small table. So successive rows add to different `Copies` of it.
template <size_t Copies>
size_t NodeSorter::count_labels(size_t code_count) {
  const size_t output_count = labels_.totals.size();
  const size_t width = labels_.width;
  const size_t listed = listed_;
  const u32 lowest = lowest_;
  const u32* codes = codes_.data();
  const LabelSums* label_sums = label_sums_;
  const u32* outputs = outputs_;
  LabelSums* table = table_.data();
  const auto slot = [&](size_t i, size_t stride, size_t output) -> LabelSums& {
    return table[((codes[i] - lowest) * stride + output) * Copies + i % Copies];
  };
  if (output_count == 1) {
    for (size_t i = 0; i < listed; ++i) slot(i, 1, 0) += label_sums[i];
  } else if (width == 1) {
    for (size_t i = 0; i < listed; ++i) slot(i, output_count, outputs[i]) += label_sums[i];
  } else {
    for (size_t i = 0, label = 0; i < listed; ++i) {
      for (; label < (i + 1) * width; ++label)
        slot(i, output_count, outputs[label]) += label_sums[label];
    }
  }

  Entry* entry = entries_.data();
  const auto collect = [&](size_t code, size_t output) {
    LabelSums sum;
    for (size_t copy = 0; copy < Copies; ++copy) sum += std::exchange(*table++, LabelSums{});
    *entry = {u32(lowest + code), u32(output), sum};
    entry += !sum.is_empty();
  };
  if (output_count == 1) {
    for (size_t code = 0; code < code_count; ++code) collect(code, 0);
  } else {
    for (size_t code = 0; code < code_count; ++code) {
      for (size_t output = 0; output < output_count; ++output) collect(code, output);
    }
  }
  return entry - entries_.data();
}

size_t NodeSorter::sort_labels() {
  const size_t width = labels_.width;
  const size_t listed = listed_;
  const LabelSums* label_sums = label_sums_;
  const u32* outputs = outputs_;
  const u32* codes = codes_.data();
  Entry* entries = entries_.data();
  const auto put = [&](size_t i, size_t place, u32 code) {
    if (width == 1) {
      entries[place] = {code, outputs[i], label_sums[i]};
      return;
    }
    for (size_t target = 0; target < width; ++target) {
      entries[place * width + target] = {code, outputs[i * width + target],
                                         label_sums[i * width + target]};
    }
  };

  static const size_t small = small_sort_limit();
  const size_t bits = std::bit_width(highest_ - lowest_);
  if (listed <= small && bits + kSmallSortBits < 32) {
    u32* places = places_.data();
    place_few_codes(codes, listed, lowest_, places);
    for (size_t i = 0; i < listed; ++i) put(i, places[i], codes[i]);
  } else {
    const u32 lowest = lowest_;
    u64* keys = keys_.data();
    for (size_t i = 0; i < listed; ++i) keys[i] = u64{codes[i] - lowest} << 32 | i;
    keys = radix_sort(std::span(keys, listed), keys + listed, ((u64{1} << bits) - 1) << 32,
                      [](u64 key) { return key; });
    for (size_t place = 0; place < listed; ++place) {
      put(u32(keys[place]), place, u32(keys[place] >> 32) + lowest);
    }
  }
  return listed * width;
}

/// Adds entries for the zeros of a sparse column: the node's totals less the listed rows' sums.
size_t NodeSorter::insert_zeros(size_t entry_count) {
  const size_t output_count = labels_.totals.size();
  Entry* begin = entries_.data();
  Entry* end = begin + entry_count;
  for (u32 output = 0; output < output_count; ++output)
    end[output] = {zero_code_, output, labels_.totals[output]};
  for (const Entry& entry : std::span(begin, end)) {
    end[entry.output].sums = end[entry.output].sums - entry.sums;
  }
  Entry* place = std::partition_point(begin, end, [&](auto& e) { return e.code < zero_code_; });
  std::rotate(place, end, end + output_count);
  return entry_count + output_count;
}

}  // namespace bocage::forest
