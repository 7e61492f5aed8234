// The part of each tile that one tree uses, cut to the sizes at which it is built and scanned.
#pragma once

#include "hist/layout.h"
#include "split/tree_config.h"

namespace bocage {

inline constexpr size_t kWidestListedPass = 24;

/// Accumulators for a column of bytes. The 8 beyond 256 keep the columns from sharing cache sets.
inline constexpr size_t kAccumulatorsPerByte = 264;

/// Columns that are added up in one pass over the rows. Most of their accumulators fit the first
/// cache.
struct Pass {
  std::vector<u32> columns;
  std::vector<u32> first_accumulators;
  size_t accumulators = 0;
  bool is_contiguous = false;
};

/// Neighbouring features that are subtracted and scanned together.
struct Slice {
  Range features;        // in Tile::features
  Range slots;           // counted from the start of the tile
  bool is_plain = true;  // every slot is a boundary, under the same rule
};

struct TilePlan {
  const Tile* tile = nullptr;
  std::vector<Pass> passes;
  bool gathers = false;
  std::vector<Slice> slices;
  double additions_per_row = 0;
  size_t slots = 0;
};

/// Leaves out the tiles with nothing to do. `features` flags those in use; empty means all.
std::vector<TilePlan> plan_tiles(const HistogramLayout& layout, const TreeConfig& config,
                                 std::span<const u8> features, size_t accumulator_bytes);

}  // namespace bocage
