#include "hist/tile_builder.h"

namespace bocage {
namespace {

void flush(PackedSums* cells, size_t count, CellTarget target, size_t first_slot) {
  target.slots = target.slots.from(first_slot);
  flush_packed(cells, count, target);
}

void flush(FixedSums* cells, size_t count, CellTarget target, size_t first_slot) {
  target.slots = target.slots.from(first_slot);
  flush_wide(cells, count, target);
}

/// Returns the total of the column's cells, and clears them.
template <class Cell>
Cell unpack(const TileColumn& column, Cell* cells, Cell* gathered) {
  for (const auto [code, slot] : column.unpacking) gathered[slot] += cells[code];
  Cell total{};
  for (size_t code = 0, codes = column.codes; code < codes; ++code)
    total += std::exchange(cells[code], {});
  return total;
}

/// No row is ever added to a gathered feature's common bin: it gets what the others leave over.
/// Each feature's first cell then cancels the total before it, so one running sum serves them all.
template <class Cell>
void complete_gathered(const Tile& tile, Cell total, Cell* gathered) {
  for (size_t i = tile.direct_count; i < tile.features.size(); ++i) {
    const FeatureSlots& feature = tile.features[i];
    Cell* cells = gathered + (feature.first - tile.gathered.begin);
    Cell rest = total;
    for (size_t bin = 0; bin < feature.size; ++bin) rest -= cells[bin];
    cells[feature.common_bin] = rest;
    if (i > tile.direct_count) cells[0] -= total;
  }
}

}  // namespace

template <class Cell>
Cell* TileBuilder::cells(size_t count) {
  auto& buffer = std::get<Buffer<Cell>&>(std::tie(packed_cells_, wide_cells_));
  if (buffer.size() < count) buffer = Buffer<Cell>(count);
  return buffer.data();
}

template <class Source>
void TileBuilder::add_run(Source source, const TilePlan& plan, CellTarget target) {
  using Cell = typename Source::Cell;
  const Tile& tile = *plan.tile;
  size_t pass_cells = 0;
  for (const Pass& pass : plan.passes) pass_cells = std::max(pass_cells, pass.cells);
  Cell* own = cells<Cell>(pass_cells + tile.gathered.size());
  Cell* gathered = own + pass_cells;
  Cell total{};

  for (const Pass& pass : plan.passes) {
    for (const Items items : run_) add_dense_rows(source, items, tile, pass, own);
    for (size_t i = 0; i < pass.columns.size(); ++i) {
      const TileColumn& column = tile.columns[pass.columns[i]];
      Cell* column_cells = own + pass.first_cells[i];
      if (column.source->is_packed()) {
        total = unpack(column, column_cells, gathered);
      } else {
        flush(column_cells, column.codes, target, column.first_slot);
      }
    }
  }
  if (!plan.gathers) return;
  if (tile.is_sparse()) {
    for (const Items items : run_) total += add_sparse_rows(source, items, tile, gathered);
  }
  complete_gathered(tile, total, gathered);
  flush(gathered, tile.gathered.size(), target, tile.gathered.begin);
}

template <class Source>
void TileBuilder::add_in_runs(Source source, const TilePlan& plan, std::span<const Items> pieces,
                              size_t run_rows, CellTarget target) {
  run_.clear();
  size_t room = run_rows;
  for (Items items : pieces) {
    while (!items.empty()) {
      if (room == 0) {
        add_run(source, plan, target);
        check_interrupt();
        target.add = true;
        run_.clear();
        room = run_rows;
      }
      const size_t taken = std::min(room, items.size());
      run_.push_back(items.first(taken));
      items = items.subspan(taken);
      room -= taken;
    }
  }
  add_run(source, plan, target);
}

void TileBuilder::build(const TilePlan& plan, std::span<const Items> pieces,
                        const FixedSums* wide_sums, int count_bits, Histogram slots) {
  size_t rows = 0;
  for (const Items items : pieces) rows += items.size();
  const CellTarget target{slots, false, count_bits};
  // Short runs allow packed cells, and keep rows in cache from one pass to the next. They pay
  // unless the tile has so many slots that flushing them each time would cost more than the rows.
  const bool in_short_runs =
      rows <= kRunRows || double(plan.slots) <= plan.additions_per_row * double(kRunRows) / 3;
  const size_t run_rows = in_short_runs ? kRunRows : rows;
  if (wide_sums != nullptr) {
    add_in_runs(WideByRow{wide_sums}, plan, pieces, run_rows, target);
  } else if (in_short_runs) {
    add_in_runs(NarrowAsPacked{}, plan, pieces, run_rows, target);
  } else {
    add_in_runs(NarrowAsWide{count_bits}, plan, pieces, run_rows, target);
  }
}

}  // namespace bocage
