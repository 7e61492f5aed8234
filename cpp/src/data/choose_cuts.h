// From a feature's summary to its bins.
#pragma once

#include "data/binning_config.h"
#include "data/column_summary.h"
#include "data/feature_bins.h"

namespace bocage {

/// Keeps its working memory between features. One for each thread.
class CutChooser {
 public:
  CutChooser(const BinningConfig& config, i64 rows, i64 sampled_rows)
      : config_(config), rows_(rows), sampled_rows_(sampled_rows) {}

  FeatureBins choose(const ColumnSummary& summary, u32 categories);

 private:
  void list_counts(const ColumnSummary& summary);
  void list_sample(const ColumnSummary& summary);
  void insert_zeros(i64 present_rows);
  std::vector<size_t> cut_between_values() const;
  std::vector<size_t> cut_at_quantiles(size_t max_bins) const;

  i64 rows_in(Range run) const { return below_[run.end] - below_[run.begin]; }

  BinningConfig config_;
  i64 rows_;
  i64 sampled_rows_;
  std::vector<double> values_;  // distinct and ascending
  std::vector<i64> below_;      // the rows below each value, and then all of them
  std::vector<u64> keys_;
  std::vector<u64> spare_;
};

}  // namespace bocage
