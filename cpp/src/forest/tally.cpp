#include "forest/tally.h"

#include <utility>

#include "base/radix_sort.h"
#include "forest/bisect.h"
#include "forest/small_sort.h"

namespace bocage::forest {
namespace {

constexpr size_t kTableCells = 1 << 15;  // stays in the second-level cache
constexpr size_t kSlotsPerCell = 4;      // sorting a cell costs about this many empty table slots
constexpr size_t kScatteredBytes = 48;   // of a column, from one of the node's rows to the next
constexpr size_t kCopies = 4;
constexpr size_t kHotTableCells = 16;
constexpr size_t kLookUpCost = 16;  // of a bisection, in sequential reads

size_t small_sort_limit() { return kSmallSortSize >> (2 - int(active_isa())); }

}  // namespace

Tally::Tally(const NodeLabels& labels, size_t rows)
    : labels_(labels),
      codes_(rows),
      places_(rows),
      place_of_row_(rows),
      table_(std::min(kTableCells, rows * labels.width * kSlotsPerCell)),
      keys_(2 * rows),
      entries_((2 * rows + 1) * labels.width) {}

void Tally::begin_node(std::span<const BagRow> rows) {
  rows_ = rows;
  knows_places_ = false;
}

bool Tally::read(const CodedColumn& column) {
  const bool list_is_shorter = column.is_mostly_zero && column.exceptions.size() < rows_.size();
  list_is_shorter || !column.has_all_codes ? read_sparse(column) : read_dense(column);
  return lowest_ < highest_;
}

void Tally::read_dense(const CodedColumn& column) {
  listed_ = rows_.size();
  has_unlisted_zeros_ = false;
  cells_ = labels_.cells.data();
  lanes_ = labels_.lanes.data();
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

void Tally::read_targets() {
  listed_ = rows_.size();
  has_unlisted_zeros_ = false;
  cells_ = labels_.cells.data();
  lanes_ = labels_.lanes.data();
  for (size_t i = 0; i < listed_; ++i) {
    u32 rank = 0;
    for (const BagRow& other : rows_) rank += other.first_target < rows_[i].first_target;
    codes_[i] = rank;
  }
  lowest_ = 0;
  highest_ = u32(listed_ - 1);
}

/// Lists the codes and places of the column's exceptions that are in the node.
void Tally::find_exceptions(const CodedColumn& column) {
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

void Tally::read_sparse(const CodedColumn& column) {
  find_exceptions(column);
  has_unlisted_zeros_ = listed_ < rows_.size();
  zero_code_ = column.zero_code;
  lowest_ = highest_ = has_unlisted_zeros_ ? zero_code_ : codes_[0];
  const size_t width = labels_.width;
  if (listed_cells_.size() < listed_ * width) {
    listed_cells_.resize(listed_ * width);
    listed_lanes_.resize(listed_ * width);
  }
  for (size_t i = 0; i < listed_; ++i) {
    lowest_ = std::min(lowest_, codes_[i]);
    highest_ = std::max(highest_, codes_[i]);
    for (size_t target = 0; target < width; ++target) {
      listed_cells_[i * width + target] = labels_.cells[places_[i] * width + target];
      listed_lanes_[i * width + target] = labels_.lanes[places_[i] * width + target];
    }
  }
  cells_ = listed_cells_.data();
  lanes_ = listed_lanes_.data();
}

std::span<const u32> Tally::read_all(const CodedColumn& column) {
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

u32 Tally::highest_below(u32 limit) const {
  if (highest_ < limit) return highest_;
  u32 highest = has_unlisted_zeros_ ? zero_code_ : lowest_;
  for (size_t i = 0; i < listed_; ++i)
    highest = std::max(highest, codes_[i] < limit ? codes_[i] : 0);
  return highest;
}

u32 Tally::last_code_at_most(const CodedColumn& column, double value, u32 highest) const {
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

void Tally::coarsen(u32 cut, u32 missing) {
  const auto side_of = [=](u32 code) { return u32(code > cut) + u32(code == missing); };
  for (u32& code : std::span(codes_.data(), listed_)) code = side_of(code);
  zero_code_ = side_of(zero_code_);
  lowest_ = side_of(lowest_);
  highest_ = side_of(highest_);
}

void Tally::replace(const Listing& shorter) {
  listed_ = shorter.codes.size();
  std::copy_n(shorter.codes.data(), listed_, codes_.data());
  cells_ = shorter.cells;
  lanes_ = shorter.lanes;
}

std::span<Entry> Tally::order() {
  const size_t code_count = size_t{highest_} - lowest_ + 1;
  const size_t slots = code_count * labels_.totals.size();
  const size_t cell_count = listed_ * labels_.width;
  size_t count = 0;
  if (slots == 2 && code_count == 2) {
    count = count_two_codes();
  } else if (slots <= kHotTableCells && cell_count >= 2 * kCopies * kHotTableCells) {
    count = count_cells<kCopies>(code_count);
  } else if (slots <= std::min(kTableCells, cell_count * (listed_ > 64 ? kSlotsPerCell : 1))) {
    count = count_cells<1>(code_count);
  } else {
    count = sort_cells();
  }
  return {entries_.data(), has_unlisted_zeros_ ? insert_zeros(count) : count};
}

/// Flags and random thresholds in a single lane need no table.
size_t Tally::count_two_codes() {
  const u32* codes = codes_.data();
  Cell all, high;
  for (size_t i = 0; i < listed_; ++i) {
    const u64 mask = u64{0} - (codes[i] - lowest_);
    all += cells_[i];
    high += {cells_[i].amount & i64(mask), cells_[i].mass & mask};
  }
  entries_[0] = {lowest_, 0, all - high};
  entries_[1] = {highest_, 0, high};
  return 2;
}

/// Adds to one slot wait for each other, so rows take turns among `Copies` of a very small table.
template <size_t Copies>
size_t Tally::count_cells(size_t code_count) {
  const size_t lane_count = labels_.totals.size();
  const size_t width = labels_.width;
  const size_t listed = listed_;
  const u32 lowest = lowest_;
  const u32* codes = codes_.data();
  const Cell* cells = cells_;
  const u32* lanes = lanes_;
  Cell* table = table_.data();
  const auto slot = [&](size_t i, size_t stride, size_t lane) -> Cell& {
    return table[((codes[i] - lowest) * stride + lane) * Copies + i % Copies];
  };
  if (lane_count == 1) {
    for (size_t i = 0; i < listed; ++i) slot(i, 1, 0) += cells[i];
  } else if (width == 1) {
    for (size_t i = 0; i < listed; ++i) slot(i, lane_count, lanes[i]) += cells[i];
  } else {
    for (size_t i = 0, cell = 0; i < listed; ++i) {
      for (; cell < (i + 1) * width; ++cell) slot(i, lane_count, lanes[cell]) += cells[cell];
    }
  }

  Entry* entry = entries_.data();
  const auto collect = [&](size_t code, size_t lane) {
    Cell sum;
    for (size_t copy = 0; copy < Copies; ++copy) sum += std::exchange(*table++, Cell{});
    *entry = {u32(lowest + code), u32(lane), sum};
    entry += !sum.is_empty();
  };
  if (lane_count == 1) {
    for (size_t code = 0; code < code_count; ++code) collect(code, 0);
  } else {
    for (size_t code = 0; code < code_count; ++code) {
      for (size_t lane = 0; lane < lane_count; ++lane) collect(code, lane);
    }
  }
  return entry - entries_.data();
}

size_t Tally::sort_cells() {
  const size_t width = labels_.width;
  const size_t listed = listed_;
  const Cell* cells = cells_;
  const u32* lanes = lanes_;
  const u32* codes = codes_.data();
  Entry* entries = entries_.data();
  const auto put = [&](size_t i, size_t place, u32 code) {
    if (width == 1) {
      entries[place] = {code, lanes[i], cells[i]};
      return;
    }
    for (size_t target = 0; target < width; ++target) {
      entries[place * width + target] = {code, lanes[i * width + target],
                                         cells[i * width + target]};
    }
  };

  static const size_t small = small_sort_limit();
  const size_t bits = std::bit_width(highest_ - lowest_);
  if (listed <= small && bits + kSmallSortBits < 32) {
    u32* places = places_.data();
    rank_few_codes(codes, listed, lowest_, places);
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

/// The rows that were not listed hold whatever the listed ones leave of the node's totals.
size_t Tally::insert_zeros(size_t entry_count) {
  const size_t lane_count = labels_.totals.size();
  Entry* begin = entries_.data();
  Entry* end = begin + entry_count;
  for (u32 lane = 0; lane < lane_count; ++lane)
    end[lane] = {zero_code_, lane, labels_.totals[lane]};
  for (const Entry& entry : std::span(begin, end)) {
    end[entry.lane].cell = end[entry.lane].cell - entry.cell;
  }
  Entry* place = std::partition_point(begin, end, [&](auto& e) { return e.code < zero_code_; });
  std::rotate(place, end, end + lane_count);
  return entry_count + lane_count;
}

}  // namespace bocage::forest
