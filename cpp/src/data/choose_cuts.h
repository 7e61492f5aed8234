// From a feature's summary to its bins.
#pragma once

#include "data/binning_config.h"
#include "data/column_summary.h"
#include "data/distinct_values.h"
#include "data/feature_bins.h"

namespace bocage {

/// Keeps its working memory between features. One for each thread.
class CutChooser {
 public:
  CutChooser(const BinningConfig& config, i64 rows, i64 sampled_rows)
      : config_(config), rows_(rows), sampled_rows_(sampled_rows) {}

  FeatureBins choose(const ColumnSummary& summary, size_t feature, u32 categories);

 private:
  void list_counts(const ColumnSummary& summary);
  void list_sample(const ColumnSummary& summary);

  const BinningConfig& config_;
  i64 rows_;
  i64 sampled_rows_;
  DistinctValues column_;
  ScratchVector<u64> keys_;
  ScratchVector<u64> spare_;
};

}  // namespace bocage
