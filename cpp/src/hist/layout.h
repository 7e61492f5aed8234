// The shape of a node's histogram, and the bins arranged for building it.
//
//   slot   one bin of one feature. A histogram is an array of slots, holding running sums: a slot
//          has the rows of its bin and of the feature's bins before it. So it is a boundary's left
//          side as it stands, and a sibling is still the parent minus the child.
//   tile   the features that are built together: up to 32 columns stored row by row, or a set of
//          sparse columns stored as compressed rows.
//   direct a feature whose column holds its bins. The others, packed or sparse, are *gathered*.
#pragma once

#include "data/binned_matrix.h"

namespace bocage {

/// A direct feature's slots, and a tile's, are padded to whole vectors.
inline constexpr size_t kSlotAlignment = 8;

inline constexpr size_t kMostByteColumns = 32;
inline constexpr size_t kMostWordColumns = 8;

struct FeatureSlots {
  u32 feature = 0;
  u32 size = 0;
  u32 common_bin = 0;
  size_t first = 0;  // counted from the start of its tile
};

/// A packed column's accumulator at this place stays zero.
inline constexpr u16 kUnusedCode = 256;

/// Rows with these codes of a packed column belong in this slot, counted from the first gathered
/// one. Four codes share one store.
struct Unpacking {
  u32 slot = 0;
  u16 codes[4] = {kUnusedCode, kUnusedCode, kUnusedCode, kUnusedCode};
};

struct TileColumn {
  const DenseColumn* source = nullptr;
  size_t codes = 0;       // rounded up to kSlotAlignment
  size_t first_slot = 0;  // if direct
  std::vector<Unpacking> unpacking;
};

struct Tile {
  Range slots;                         // in the whole histogram
  std::vector<FeatureSlots> features;  // the direct ones first
  size_t direct_count = 0;
  Range gathered;  // the slots of the others, counted from the start of the tile

  std::vector<TileColumn> columns;
  size_t code_bytes = 1;
  size_t row_bytes = 0;
  Buffer<u8> codes;  // [row][column]

  Buffer<size_t> row_starts;  // of a sparse tile
  Buffer<u32> entries;        // gathered slots

  double additions_per_row = 0;

  bool is_sparse() const { return columns.empty(); }
};

struct HistogramLayout {
  /// Tiles are sized for the `threads` that will share a tree. That cannot change a result.
  HistogramLayout(const BinnedMatrix& binned, size_t threads);

  const BinnedMatrix& matrix;
  std::vector<Tile> tiles;
  size_t slots = 0;
};

}  // namespace bocage
