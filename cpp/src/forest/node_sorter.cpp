#include "forest/node_sorter.h"

#include <utility>

#include "base/network_sort.h"
#include "base/radix_sort.h"
#include "forest/bisect.h"
#include "forest/small_sort.h"

namespace bocage::forest {
namespace {

constexpr size_t kTableSlots = 1 << 15;  // stays in the second-level cache
constexpr size_t kSlotsPerLabel = 4;     // sorting a label costs about this many empty table slots
constexpr size_t kScatteredBytes = 48;   // rows further apart in a column are read by row
constexpr size_t kMostSlotsToCountAtOnce = 2048;
constexpr size_t kCopies = 4;
constexpr size_t kHotTableSlots = 16;
constexpr size_t kLookUpCost = 16;  // of a bisection, in sequential reads

}  // namespace

NodeSorter::NodeSorter(const NodeLabels& labels, size_t rows, bool always_lists)
    : labels_(labels),
      codes_(rows),
      always_lists_(always_lists),
      places_(rows),
      place_of_row_(rows),
      table_(std::min(kTableSlots, rows * labels.width * kSlotsPerLabel)),
      slot_codes_(table_.size()),
      keys_(2 * rows),
      entries_((2 * rows + 1) * labels.width) {}

void NodeSorter::begin_node(std::span<const BagRow> rows) {
  rows_ = rows;
  knows_places_ = false;
}

bool NodeSorter::read(const CodedColumn& column) {
  begin_reading();
  const bool list_is_shorter = column.is_mostly_zero && column.exceptions.size() < rows_.size();
  if (list_is_shorter || !column.has_all_codes) {
    read_sparse(column);
  } else {
    pays_to_count(column) ? read_and_count(column) : read_dense(column);
  }
  return lowest_ < highest_;
}

void NodeSorter::begin_reading() {
  listed_ = rows_.size();
  has_unlisted_zeros_ = is_counted_ = false;
  label_sums_ = labels_.label_sums.data();
  outputs_ = labels_.outputs.data();
}

/// Calls use(code_of), where code_of(place) reads the code of one of the node's rows.
template <class Use>
void NodeSorter::with_codes(const CodedColumn& column, const Use& use) const {
  const auto by_type = [&]<class Code>(const std::vector<Code>& by_column) {
    const Column source = rows_.size() * kScatteredBytes < by_column.size() * sizeof(Code)
                              ? column.codes_by_row
                              : Column{by_column.data(), sizeof(Code)};
    use([source, rows = rows_.data()](size_t place) -> u32 {
      return source.stored<Code>(rows[place].row);
    });
  };
  std::visit(by_type, column.codes);
}

void NodeSorter::read_dense(const CodedColumn& column) {
  with_codes(column, [this](auto code_of) {
    u32 lowest = ~u32{0}, highest = 0;
    u32* codes = codes_.data();
    for (size_t place = 0, count = rows_.size(); place < count; ++place) {
      const u32 code = codes[place] = code_of(place);
      lowest = std::min(lowest, code);
      highest = std::max(highest, code);
    }
    lowest_ = lowest;
    highest_ = highest;
  });
}

/// Only the vector scan goes quickly over empty slots.
bool NodeSorter::pays_to_count(const CodedColumn& column) const {
  const size_t outputs = labels_.totals.size(),
               slots = (size_t{column.missing_code()} + 1) * outputs;
  const size_t most =
      outputs == 1 && !column.is_categorical ? listed_ * kSlotsPerLabel : listed_ / 2;
  return !always_lists_ && slots <= std::min(most, kMostSlotsToCountAtOnce);
}

void NodeSorter::read_and_count(const CodedColumn& column) {
  const size_t outputs = labels_.totals.size(), code_count = column.missing_code() + 1;
  with_codes(column, [&](auto code_of) { count_labels(code_count, code_of); });
  size_t first = 0, last = code_count * outputs - 1;
  while (table_[first].is_empty()) ++first;
  while (table_[last].is_empty()) --last;
  lowest_ = u32(first) / u32(outputs);
  highest_ = u32(last) / u32(outputs);
  is_counted_ = true;
  if (lowest_ == highest_) clear_slots(outputs);
}

void NodeSorter::read_targets() {
  begin_reading();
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

std::span<u32> NodeSorter::read_all(const CodedColumn& column) {
  if (column.has_all_codes) {
    with_codes(column, [codes = codes_.data(), count = rows_.size()](auto code_of) {
#pragma GCC unroll 2
      for (size_t place = 0; place < count; ++place) codes[place] = code_of(place);
    });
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
  if (is_counted_ ||
      slots <= std::min(kTableSlots, label_count * (listed_ > 64 ? kSlotsPerLabel : 1)) ||
      slots == 2) {
    count_listing();
    count = collect_entries(code_count);
  } else {
    count = sort_labels();
  }
  return {entries_.data(), has_unlisted_zeros_ ? insert_zeros(count) : count};
}

std::span<const LabelSums> NodeSorter::fill_slots() {
  const size_t code_count = size_t{highest_} - lowest_ + 1;
  has_slot_for_each_code_ =
      is_counted_ || code_count <= std::min(table_.size(), listed_ * kSlotsPerLabel);
  if (has_slot_for_each_code_) {
    count_listing();
    return {first_slot(), code_count};
  }
  // Otherwise a code's slot is its rank in the node.
  const int place_bits = int(std::bit_width(listed_ - 1));
  if (listed_ > most_for_network<u32>() || int(std::bit_width(code_count - 1)) + place_bits > 32)
    return {};
  const size_t listed = listed_;
  const u32 lowest = lowest_, place_mask = (u32{1} << place_bits) - 1;
  const u32* codes = codes_.data();
  u32 *keys = places_.data(), *slot_codes = slot_codes_.data();
  for (u32 i = 0; i < listed; ++i) keys[i] = (codes[i] - lowest) << place_bits | i;
  network_sort_32({keys, listed});
  const LabelSums* label_sums = label_sums_;
  LabelSums* table = table_.data();
  size_t slot = 0;
  u32 previous = keys[0] >> place_bits;
  for (const u32 key : std::span(keys, listed)) {
    slot += std::exchange(previous, key >> place_bits) != key >> place_bits;
    slot_codes[slot] = previous + lowest;
    table[slot].add_at_once(label_sums[key & place_mask]);
  }
  return {table, slot + 1};
}

void NodeSorter::count_listing() {
  if (is_counted_) return;
  count_labels(size_t{highest_} - lowest_ + 1,
               [codes = codes_.data(), lowest = lowest_](size_t i) { return codes[i] - lowest; });
}

/// Counting sort, into a slot of the table for each code and output.
template <class CodeOf>
void NodeSorter::count_labels(size_t code_count, const CodeOf& code_of) {
  const size_t slots = code_count * labels_.totals.size();
  if (slots == 2 && code_count == 2) {
    // A flag or a random threshold is added up in registers.
    LabelSums all, high;
    for (size_t i = 0; i < listed_; ++i) {
      const u64 mask = u64{0} - code_of(i);
      all += label_sums_[i];
      high += {label_sums_[i].amount & i64(mask), label_sums_[i].mass & mask};
    }
    table_[0] = all - high;
    table_[1] = high;
  } else if (slots > kHotTableSlots || listed_ * labels_.width < 2 * kCopies * kHotTableSlots) {
    add_labels<1>(code_of);
  } else {
    add_labels<kCopies>(code_of);
    for (size_t slot = 0; slot < slots; ++slot) {
      LabelSums sum;
      for (size_t copy = 0; copy < kCopies; ++copy)
        sum += std::exchange(table_[slot * kCopies + copy], {});
      table_[slot] = sum;
    }
  }
}

/// An addition to a slot must wait for the one before it, which is slow in a very small table. So
/// successive rows add to different `Copies` of it.
template <size_t Copies, class CodeOf>
void NodeSorter::add_labels(const CodeOf& given) {
  const CodeOf code_of = given;
  const size_t output_count = labels_.totals.size(), width = labels_.width, listed = listed_;
  const LabelSums* label_sums = label_sums_;
  const u32* outputs = outputs_;
  LabelSums* table = table_.data();
  const auto add = [&](size_t i, size_t slot, size_t label) {
    table[slot * Copies + i % Copies].add_at_once(label_sums[label]);
  };
  if (output_count == 1) {
#pragma GCC unroll 2
    for (size_t i = 0; i < listed; ++i) add(i, code_of(i), i);
  } else if (width == 1) {
    for (size_t i = 0; i < listed; ++i) add(i, code_of(i) * output_count + outputs[i], i);
  } else {
    for (size_t i = 0, label = 0; i < listed; ++i) {
      for (; label < (i + 1) * width; ++label)
        add(i, code_of(i) * output_count + outputs[label], label);
    }
  }
}

size_t NodeSorter::collect_entries(size_t code_count) {
  const size_t output_count = labels_.totals.size();
  const u32 lowest = lowest_;
  LabelSums* table = first_slot();
  Entry* entry = entries_.data();
  const auto collect = [&](size_t code, size_t output) {
    const LabelSums sum = std::exchange(*table++, {});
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

  static const size_t small = scaled_to_register(kSmallSortSize);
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
