// Building one tile of a histogram from a node's rows.
#pragma once

#include "hist/add_rows.h"

namespace bocage {

/// Holds the accumulators that rows are added to, which are zero between builds. One for each
/// thread.
class TileBuilder {
 public:
  /// Writes the planned slots of `slots`, which starts at the tile. `wide_sums` is null for a
  /// narrow tree.
  void build(const TilePlan& plan, std::span<const Items> pieces, const FixedSums* wide_sums,
             int count_bits, Histogram slots);

 private:
  template <class Source>
  void add_in_runs(Source source, const TilePlan& plan, std::span<const Items> pieces,
                   size_t run_rows, AccumulatorTarget target);

  template <class Source>
  void add_run(Source source, const TilePlan& plan, AccumulatorTarget target);

  template <class Accumulator>
  Accumulator* accumulators(size_t count);

  Buffer<PackedSums> packed_accumulators_;
  Buffer<FixedSums> wide_accumulators_;
  std::vector<Items> run_;
};

}  // namespace bocage
