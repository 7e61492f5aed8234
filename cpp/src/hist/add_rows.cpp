// Scalar on purpose: the additions go to scattered accumulators, and are bound by the rate of
// stores.
#include "hist/add_rows.h"

#include <cstring>

namespace bocage {
namespace {

// Four ways to find the code of a pass's i-th column, and that column's first accumulator. The
// first needs no look-up at all.

struct AdjacentBytes {
  static constexpr size_t kWidest = kMostByteColumns;
  size_t first_byte;
  u32 unread = 0;

  explicit AdjacentBytes(const Pass& pass) : first_byte(pass.columns[0]) {}

  /// Asked for each column in turn. Older processors have too few ports to load each byte by
  /// itself.
  [[gnu::always_inline]] size_t code(const u8* row, size_t i) {
    if (i % 4 == 0) std::memcpy(&unread, row + i, sizeof unread);
    if (i % 4 == 2) unread >>= 16;
    return unread >> i % 2 * 8 & 255;
  }

  size_t first_accumulator(size_t i) const { return i * kAccumulatorsPerByte; }
};

struct ListedBytes {
  static constexpr size_t kWidest = kWidestListedPass;
  static constexpr size_t first_byte = 0;
  size_t columns[kWidest] = {};

  explicit ListedBytes(const Pass& pass) { std::ranges::copy(pass.columns, columns); }

  size_t code(const u8* row, size_t i) const { return row[columns[i]]; }

  size_t first_accumulator(size_t i) const { return i * kAccumulatorsPerByte; }
};

/// Columns of words differ in their number of codes.
struct WordColumns {
  static constexpr size_t kWidest = kMostWordColumns;
  size_t firsts[kWidest] = {};

  explicit WordColumns(const Pass& pass) { std::ranges::copy(pass.first_accumulators, firsts); }

  size_t first_accumulator(size_t i) const { return firsts[i]; }
};

struct AdjacentWords : WordColumns {
  size_t first_byte;

  explicit AdjacentWords(const Pass& pass)
      : WordColumns(pass), first_byte(pass.columns[0] * sizeof(u16)) {}

  size_t code(const u8* row, size_t i) const { return reinterpret_cast<const u16*>(row)[i]; }
};

struct ListedWords : WordColumns {
  static constexpr size_t first_byte = 0;
  size_t columns[kWidest] = {};

  explicit ListedWords(const Pass& pass) : WordColumns(pass) {
    std::ranges::copy(pass.columns, columns);
  }

  size_t code(const u8* row, size_t i) const {
    return reinterpret_cast<const u16*>(row)[columns[i]];
  }
};

/// accumulators[code], as a number of words that the compiler cannot see through. It would
/// otherwise spend three instructions on each address that needs none.
template <class Accumulator>
inline Accumulator& at_code(Accumulator* accumulators, size_t code) {
  size_t words = code * (sizeof(Accumulator) / sizeof(u64));
  __asm__("" : "+r"(words));
  return *reinterpret_cast<Accumulator*>(reinterpret_cast<u64*>(accumulators) + words);
}

template <class Source, class Columns, size_t... kColumn>
void add_unrolled(Source source, Items items, const Tile& tile, const Pass& pass,
                  typename Source::Accumulator* accumulators, std::index_sequence<kColumn...>) {
  constexpr size_t kWidth = sizeof...(kColumn);
  Columns columns(pass);
  const u8* codes = tile.codes.data() + columns.first_byte;
  const size_t row_bytes = tile.row_bytes;
  typename Source::Accumulator* const firsts[] = {accumulators +
                                                  columns.first_accumulator(kColumn)...};
  for (const RowItem& item : items) {
    const u32 ahead = (&item)[kPrefetchAhead].row;
    __builtin_prefetch(codes + ahead * row_bytes);
    // A row of many columns often straddles two cache lines.
    if constexpr (kWidth > 8) __builtin_prefetch(codes + ahead * row_bytes + kWidth - 1);
    source.prefetch(ahead);
    const u8* row = codes + item.row * row_bytes;
    const auto sums = source(item);
    ((at_code(firsts[kColumn], columns.code(row, kColumn)) += sums), ...);
  }
}

template <class Source, class Columns, size_t kWidth>
void add_columns(Source source, Items items, const Tile& tile, const Pass& pass,
                 typename Source::Accumulator* accumulators) {
  add_unrolled<Source, Columns>(source, items, tile, pass, accumulators,
                                std::make_index_sequence<kWidth>{});
}

/// The loop for a pass of `width` columns.
template <class Source, class Columns>
auto loop_of_width(size_t width) {
  static constexpr auto kLoops = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{&add_columns<Source, Columns, kIndex + 1>...};
  }(std::make_index_sequence<Columns::kWidest>{});
  return kLoops[width - 1];
}

}  // namespace

template <class Source>
void add_dense_rows(Source source, Items items, const Tile& tile, const Pass& pass,
                    typename Source::Accumulator* accumulators) {
  const size_t width = pass.columns.size();
  const auto loop = tile.code_bytes == 2
                        ? (pass.is_contiguous ? loop_of_width<Source, AdjacentWords>(width)
                                              : loop_of_width<Source, ListedWords>(width))
                    : pass.is_contiguous ? loop_of_width<Source, AdjacentBytes>(width)
                                         : loop_of_width<Source, ListedBytes>(width);
  loop(source, items, tile, pass, accumulators);
}

template <class Source>
typename Source::Accumulator add_sparse_rows(Source source, Items items, const Tile& tile,
                                             typename Source::Accumulator* accumulators) {
  const size_t* starts = tile.row_starts.data();
  const u32* entries = tile.entries.data();
  typename Source::Accumulator total{};
  for (const RowItem& item : items) {
    const u32 ahead = (&item)[kPrefetchAhead].row;
    __builtin_prefetch(starts + ahead);
    source.prefetch(ahead);
    __builtin_prefetch(entries + starts[(&item)[kPrefetchAhead / 2].row]);
    const auto sums = source(item);
    for (size_t entry = starts[item.row], end = starts[item.row + 1]; entry < end; ++entry) {
      accumulators[entries[entry]] += sums;
    }
    total += sums;
  }
  return total;
}

template void add_dense_rows(NarrowAsPacked, Items, const Tile&, const Pass&, PackedSums*);
template void add_dense_rows(NarrowAsWide, Items, const Tile&, const Pass&, FixedSums*);
template void add_dense_rows(WideByRow, Items, const Tile&, const Pass&, FixedSums*);
template PackedSums add_sparse_rows(NarrowAsPacked, Items, const Tile&, PackedSums*);
template FixedSums add_sparse_rows(NarrowAsWide, Items, const Tile&, FixedSums*);
template FixedSums add_sparse_rows(WideByRow, Items, const Tile&, FixedSums*);

}  // namespace bocage
