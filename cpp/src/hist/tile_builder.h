// Building one tile of a histogram from a node's rows.
#pragma once

#include "hist/add_rows.h"

namespace bocage {

/// Holds the accumulators that rows are added to, which are zero between builds. One for each
/// thread.
class TileBuilder {
 public:
  /// Writes the planned slots of `slots`, which starts at the tile.
  void build(const TilePlan& plan, std::span<const Items> pieces, RowForm form, int count_bits,
             Histogram slots);

 private:
  bool run_fits_packed(size_t rows, RowForm form) const;

  template <class Source>
  void add_run(Source source, const TilePlan& plan, AccumulatorTarget target);

  template <class Accumulator>
  Accumulator* accumulators(size_t count);

  Buffer<PackedSums> packed_accumulators_;
  Buffer<FixedSums> wide_accumulators_;
  std::vector<Items> run_;
};

}  // namespace bocage
