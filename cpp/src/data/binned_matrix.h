// A table as bins, column by column.
//
// A feature is kept in one of three ways, none of which can change a model:
//   dense   one byte a row, or two above 256 bins;
//   packed  several few-valued features share one byte, which names their combination;
//   sparse  only the rows outside the feature's commonest bin are listed.
#pragma once

#include "base/buffer.h"
#include "data/batches.h"
#include "data/feature_bins.h"

namespace bocage {

struct FeatureBin {
  u32 feature = 0;
  u32 bin = 0;
};

struct DenseColumn {
  const u8* bytes = nullptr;  // one of these two is set
  const u16* words = nullptr;
  size_t stride = 1;  // codes from one row to the next
  std::vector<u32> features;
  /// For a packed column: under each code, the features that are not in their commonest bin.
  std::vector<std::vector<FeatureBin>> combinations;

  bool is_packed() const { return !combinations.empty(); }
};

struct SparseColumn {
  u32 feature = 0;
  std::vector<u32> rows;  // ascending
  std::vector<u16> bins;
};

struct BinnedMatrix {
  /// Where a feature's bins are. A feature with a single bin has none.
  struct Home {
    enum Kind { none, dense, sparse } kind = none;

    u32 column = 0;
  };

  size_t rows = 0;
  std::span<const FeatureBins> features;
  std::vector<DenseColumn> dense;
  std::vector<SparseColumn> sparse;
  std::vector<Home> homes;
  std::vector<std::vector<u8>> bins_of_codes;  // by feature; empty unless it is packed
  std::vector<Buffer<u8>> memory;

  /// Fills `homes` and `bins_of_codes` from the columns.
  void index_columns();
};

/// The second pass of binning, for the rows that `features` were chosen from.
BinnedMatrix bin_training_rows(const Batches& batches, std::span<const FeatureBins> features);

/// The same for other rows, where any feature may be missing. Nothing is packed.
BinnedMatrix bin_other_rows(const Table& table, std::span<const FeatureBins> features);

}  // namespace bocage
