#include "hist/tile_builder.h"

#include <optional>

#include "base/limits.h"

namespace bocage {
namespace {

void flush(PackedSums* accumulators, size_t count, AccumulatorTarget target, size_t first_slot) {
  target.slots = target.slots.from(first_slot);
  flush_packed(accumulators, count, target);
}

void flush(FixedSums* accumulators, size_t count, AccumulatorTarget target, size_t first_slot) {
  target.slots = target.slots.from(first_slot);
  flush_wide(accumulators, count, target);
}

/// Clears the column's accumulators. They add up to the same total in every column, so it is only
/// taken once.
template <class Accumulator>
void unpack(const TileColumn& column, Accumulator* accumulators, Accumulator* gathered,
            std::optional<Accumulator>& total) {
  for (const Unpacking& step : column.unpacking) {
    Accumulator sum = accumulators[step.codes[0]];
    for (const size_t i : {1, 2, 3}) sum += accumulators[step.codes[i]];
    gathered[step.slot] += sum;
  }
  if (!total) {
    Accumulator sum{};
    for (size_t code = 0; code < column.codes; ++code) sum += accumulators[code];
    total = sum;
  }
  std::fill_n(accumulators, column.codes, Accumulator{});
}

/// No row is ever added to a gathered feature's common bin: it gets what the others leave over.
/// One running sum then goes over all these features. To make it start again at each, the node's
/// total is taken off the first accumulator of every feature but the first.
template <class Accumulator>
void complete_gathered(const Tile& tile, Accumulator total, Accumulator* gathered) {
  for (size_t i = tile.direct_count; i < tile.features.size(); ++i) {
    const FeatureSlots& feature = tile.features[i];
    Accumulator* accumulators = gathered + (feature.first - tile.gathered.begin);
    Accumulator rest = total;
    for (size_t bin = 0; bin < feature.size; ++bin) rest -= accumulators[bin];
    accumulators[feature.common_bin] = rest;
    if (i > tile.direct_count) accumulators[0] -= total;
  }
}

}  // namespace

template <class Accumulator>
Accumulator* TileBuilder::accumulators(size_t count) {
  auto& buffer = std::get<Buffer<Accumulator>&>(std::tie(packed_accumulators_, wide_accumulators_));
  if (buffer.size() < count) buffer = Buffer<Accumulator>(count);
  return buffer.data();
}

template <class Source>
void TileBuilder::add_run(Source source, const TilePlan& plan, AccumulatorTarget target) {
  using Accumulator = typename Source::Accumulator;
  const Tile& tile = *plan.tile;
  size_t pass_accumulators = 0;
  for (const Pass& pass : plan.passes)
    pass_accumulators = std::max(pass_accumulators, pass.accumulators);
  Accumulator* own = accumulators<Accumulator>(pass_accumulators + tile.gathered.size());
  Accumulator* gathered = own + pass_accumulators;
  std::optional<Accumulator> dense_total;

  for (const Pass& pass : plan.passes) {
    for (const Items items : run_) add_dense_rows(source, items, tile, pass, own);
    for (size_t i = 0; i < pass.columns.size(); ++i) {
      const TileColumn& column = tile.columns[pass.columns[i]];
      Accumulator* column_accumulators = own + pass.first_accumulators[i];
      if (column.source->is_packed()) {
        unpack(column, column_accumulators, gathered, dense_total);
      } else {
        flush(column_accumulators, column.codes, target, column.first_slot);
      }
    }
  }
  if (!plan.gathers) return;
  Accumulator total = dense_total.value_or(Accumulator{});
  if (tile.is_sparse()) {
    for (const Items items : run_) total += add_sparse_rows(source, items, tile, gathered);
  }
  complete_gathered(tile, total, gathered);
  flush(gathered, tile.gathered.size(), target, tile.gathered.begin);
}

/// Values that use the spare bits fit as long as few of them are large, which is nearly always.
bool TileBuilder::run_fits_packed(size_t rows, RowForm form) const {
  if (rows > kRunRows) return false;
  if (!form.uses_spare_bits || rows <= kRunRows >> kSpareBits) return true;
  i64 magnitude = 0;
  for (const Items items : run_) magnitude += magnitude_of_items(items);
  return magnitude < i64{kRunRows} << kNarrowBits;
}

void TileBuilder::build(const TilePlan& plan, std::span<const Items> pieces, RowForm form,
                        int count_bits, Histogram slots) {
  // Short runs allow packed accumulators, and keep rows in cache from one pass to the next. They
  // pay unless the tile has so many slots that flushing them each time would cost more than the
  // rows.
  const bool in_short_runs = double(plan.slots) <= plan.additions_per_row * double(kRunRows) / 3;
  const size_t longest = in_short_runs ? kRunRows : kMaxRows;
  AccumulatorTarget target{slots, false, count_bits};
  size_t rows = 0;
  const auto end_run = [&] {
    if (form.wide_sums != nullptr) {
      add_run(WideByRow{form.wide_sums}, plan, target);
    } else if (run_fits_packed(rows, form)) {
      add_run(NarrowAsPacked{}, plan, target);
    } else {
      add_run(NarrowAsWide{count_bits}, plan, target);
    }
    target.add = true;
    rows = 0;
    run_.clear();
  };
  run_.clear();
  for (Items items : pieces) {
    while (!items.empty()) {
      if (rows == longest) {
        end_run();
        check_interrupt();
      }
      run_.push_back(items.first(std::min(longest - rows, items.size())));
      items = items.subspan(run_.back().size());
      rows += run_.back().size();
    }
  }
  end_run();
}

}  // namespace bocage
