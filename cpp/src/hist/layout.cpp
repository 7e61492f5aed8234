#include "hist/layout.h"

#include <bit>
#include <map>
#include <numeric>

namespace bocage {
namespace {

/// Unused slots after a tile. Without them a core's prefetcher pulls in the next tile, and the core
/// that owns it must fetch every line back.
constexpr size_t kGapSlots = 512;
constexpr size_t kSparseTileSlots = size_t{1} << 15;
/// Every node visits a slot, while only a few nodes of a tree visit an entry.
constexpr size_t kEntriesPerSlot = 3;
constexpr size_t kFewestColumns = 3;
/// Up to here threads divide a node's work by columns, so each needs a tile. Taller data is divided
/// by rows.
constexpr size_t kMostRowsForTilePerThread = 100'000;

size_t add_feature(Tile& tile, const BinnedMatrix& matrix, u32 feature, size_t first) {
  const FeatureBins& bins = matrix.features[feature];
  tile.features.push_back({feature, bins.size(), bins.common_bin, first});
  return first + bins.size();
}

/// Ends the tile with `features`, which ascend so that one scan can run across them.
void add_gathered(Tile& tile, const BinnedMatrix& matrix, std::span<const u32> features,
                  size_t first) {
  tile.direct_count = tile.features.size();
  size_t next = first;
  for (const u32 feature : features) next = add_feature(tile, matrix, feature, next);
  tile.gathered = {first, round_up(next, kSlotAlignment)};
}

void list_unpacking(const Tile& tile, TileColumn& column) {
  const auto gathered = std::span(tile.features).subspan(tile.direct_count);
  const auto& combinations = column.source->combinations;
  std::map<u32, std::vector<u16>> codes_of_slot;
  for (u16 code = 0; code < combinations.size(); ++code) {
    for (const auto [feature, bin] : combinations[code]) {
      const auto slots = std::partition_point(gathered.begin(), gathered.end(),
                                              [f = feature](auto s) { return s.feature < f; });
      codes_of_slot[u32(slots->first - tile.gathered.begin + bin)].push_back(code);
    }
  }
  // The slots take turns, so that an addition need not wait for the one before it.
  for (size_t first = 0; !codes_of_slot.empty(); first += 4) {
    for (const auto& [slot, codes] : codes_of_slot) {
      Unpacking& step = column.unpacking.emplace_back(Unpacking{.slot = slot});
      std::copy_n(&codes[first], std::min<size_t>(4, codes.size() - first), step.codes);
    }
    std::erase_if(codes_of_slot, [=](const auto& slot) { return slot.second.size() <= first + 4; });
  }
}

Tile dense_tile(const BinnedMatrix& matrix, std::span<const DenseColumn* const> sources) {
  Tile tile;
  std::vector<u32> packed;
  size_t next = 0;
  for (const DenseColumn* source : sources) {
    TileColumn& column = tile.columns.emplace_back();
    column.source = source;
    if (source->is_packed()) {
      column.codes = round_up(source->combinations.size(), kSlotAlignment);
      packed.insert(packed.end(), source->features.begin(), source->features.end());
    } else {
      column.first_slot = next;
      next = round_up(add_feature(tile, matrix, source->features[0], next), kSlotAlignment);
      column.codes = next - column.first_slot;
    }
  }
  std::sort(packed.begin(), packed.end());
  add_gathered(tile, matrix, packed, next);
  for (TileColumn& column : tile.columns) list_unpacking(tile, column);

  tile.code_bytes = sources[0]->words != nullptr ? 2 : 1;
  tile.row_bytes = sources.size() * tile.code_bytes;
  // A little padding keeps rows from straddling cache lines.
  if (const size_t aligned = std::bit_ceil(tile.row_bytes); 4 * aligned <= 5 * tile.row_bytes) {
    tile.row_bytes = aligned;
  }
  tile.codes = Buffer<u8>(matrix.rows * tile.row_bytes);
  tile.additions_per_row = double(sources.size());
  return tile;
}

template <class Code>
void copy_column(const Code* from, Range rows, u8* to, size_t row_bytes) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    std::memcpy(to + row * row_bytes, from + row, sizeof(Code));
  }
}

void copy_rows(Tile& tile, Range rows) {
  for (size_t i = 0; i < tile.columns.size(); ++i) {
    const DenseColumn& source = *tile.columns[i].source;
    u8* to = tile.codes.data() + i * tile.code_bytes;
    source.bytes != nullptr ? copy_column(source.bytes, rows, to, tile.row_bytes)
                            : copy_column(source.words, rows, to, tile.row_bytes);
  }
}

Tile sparse_tile(const BinnedMatrix& matrix, std::span<const SparseColumn> columns) {
  Tile tile;
  std::vector<u32> features;
  for (const SparseColumn& column : columns) features.push_back(column.feature);
  add_gathered(tile, matrix, features, 0);

  // Counted two places ahead, so that filling moves each start into its own place.
  tile.row_starts = Buffer<size_t>(matrix.rows + 2);
  size_t* starts = tile.row_starts.data();
  for (const SparseColumn& column : columns) {
    for (const u32 row : column.rows) ++starts[row + 2];
  }
  std::partial_sum(starts, starts + matrix.rows + 2, starts);
  tile.entries = Buffer<u32>(starts[matrix.rows + 1]);
  for (size_t i = 0; i < columns.size(); ++i) {
    for (size_t entry = 0; entry < columns[i].rows.size(); ++entry) {
      tile.entries[starts[columns[i].rows[entry] + 1]++] =
          u32(tile.features[i].first + columns[i].bins[entry]);
    }
  }
  tile.additions_per_row = 4 + 2 * double(tile.entries.size()) / double(matrix.rows + 1);
  return tile;
}

void add_dense_tiles(std::vector<Tile>& tiles, const BinnedMatrix& matrix, bool words,
                     size_t threads) {
  std::vector<const DenseColumn*> columns;
  for (const DenseColumn& column : matrix.dense) {
    if ((column.words != nullptr) == words) columns.push_back(&column);
  }
  size_t count = divide_up(columns.size(), words ? kMostWordColumns : kMostByteColumns);
  if (count >= threads || matrix.rows <= kMostRowsForTilePerThread) {
    const size_t most = std::max(count, words ? columns.size() : columns.size() / kFewestColumns);
    count = std::min(round_up(count, threads), most);
  }
  for (size_t i = 0; i < count; ++i) {
    const Range own = share_of(columns.size(), i, count);
    tiles.push_back(dense_tile(matrix, std::span(columns).subspan(own.begin, own.size())));
  }
}

/// Smaller tiles keep their accumulators in cache. But each costs a visit to every row, so each
/// must hold a few entries a row.
void add_sparse_tiles(std::vector<Tile>& tiles, const BinnedMatrix& matrix, size_t threads) {
  if (matrix.sparse.empty()) return;
  size_t entries = 0, slots = 0;
  std::vector<size_t> cost_before;
  for (const SparseColumn& column : matrix.sparse) {
    cost_before.push_back(entries + kEntriesPerSlot * slots);
    entries += column.rows.size();
    slots += matrix.features[column.feature].size();
  }
  const size_t most = entries / (2 * matrix.rows + 1);
  const size_t wanted = round_up(divide_up(slots, kSparseTileSlots), threads);
  const size_t count =
      std::clamp<size_t>(most > threads ? most / threads * threads : most, 1, wanted);

  std::vector<Tile> added(count);
  parallel_for(count, [&](size_t i, size_t) {
    const Range cost = share_of(entries + kEntriesPerSlot * slots, i, count);
    const auto column_at = [&](size_t spent) {
      return matrix.sparse.begin() +
             (std::lower_bound(cost_before.begin(), cost_before.end(), spent) -
              cost_before.begin());
    };
    added[i] = sparse_tile(matrix, {column_at(cost.begin), column_at(cost.end)});
  });
  std::move(added.begin(), added.end(), std::back_inserter(tiles));
}

}  // namespace

HistogramLayout::HistogramLayout(const BinnedMatrix& binned, size_t threads) : matrix(binned) {
  add_dense_tiles(tiles, matrix, false, threads);
  add_dense_tiles(tiles, matrix, true, threads);
  parallel_blocks(matrix.rows, 512, [&](Range rows, size_t) {
    for (Tile& tile : tiles) copy_rows(tile, rows);
  });
  add_sparse_tiles(tiles, matrix, threads);
  for (Tile& tile : tiles) {
    tile.slots = {slots, slots + tile.gathered.end};
    slots = tile.slots.end + kGapSlots;
  }
}

}  // namespace bocage
