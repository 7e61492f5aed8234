// Scalar on purpose: the additions go to scattered accumulators, and are bound by the rate of
// stores.
#include "hist/add_rows.h"

namespace bocage {
namespace {

// Three ways to find the accumulator of a pass's i-th column. The first needs no look-up at all.

struct AdjacentBytes {
  static constexpr size_t kWidest = kMostByteColumns;
  size_t first;

  explicit AdjacentBytes(const Pass& pass) : first(pass.columns[0]) {}

  size_t accumulator(const u8* row, size_t i) const { return i * kAccumulatorsPerByte + row[i]; }
};

struct ListedColumns {
  static constexpr size_t kWidest = kWidestListedPass;
  static constexpr size_t first = 0;
  size_t columns[kWidest] = {};
  size_t first_accumulators[kWidest] = {};

  explicit ListedColumns(const Pass& pass) {
    std::copy(pass.columns.begin(), pass.columns.end(), columns);
    std::copy(pass.first_accumulators.begin(), pass.first_accumulators.end(), first_accumulators);
  }
};

struct ListedBytes : ListedColumns {
  using ListedColumns::ListedColumns;

  size_t accumulator(const u8* row, size_t i) const {
    return i * kAccumulatorsPerByte + row[columns[i]];
  }
};

struct ListedWords : ListedColumns {
  static constexpr size_t kWidest = kMostWordColumns;
  using ListedColumns::ListedColumns;

  size_t accumulator(const u8* row, size_t i) const {
    return first_accumulators[i] + reinterpret_cast<const u16*>(row)[columns[i]];
  }
};

template <class Source, class Columns, size_t... kColumn>
void add_unrolled(Source source, Items items, const Tile& tile, const Pass& pass,
                  typename Source::Accumulator* accumulators, std::index_sequence<kColumn...>) {
  const Columns columns(pass);
  const u8* codes = tile.codes.data() + columns.first;
  const size_t row_bytes = tile.row_bytes;
  for (const RowItem& item : items) {
    const u32 ahead = (&item)[kPrefetchAhead].row;
    __builtin_prefetch(codes + ahead * row_bytes);
    __builtin_prefetch(codes + ahead * row_bytes + sizeof...(kColumn) -
                       1);  // it may straddle lines
    source.prefetch(ahead);
    const u8* row = codes + item.row * row_bytes;
    const auto sums = source(item);
    ((accumulators[columns.accumulator(row, kColumn)] += sums), ...);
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
  const auto loop = tile.code_bytes == 2 ? loop_of_width<Source, ListedWords>(width)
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
