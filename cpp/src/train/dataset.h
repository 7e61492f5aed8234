// Training features, binned at most once however many models are fitted to them.
#pragma once

#include <memory>
#include <mutex>

#include "data/find_bins.h"
#include "hist/layout.h"

namespace bocage {

struct TrainingBins {
  TrainingBins(const Batches& batches, const BinningConfig& config, Collective& ranks,
               size_t tree_threads)
      : features(find_bins(batches, config, ranks)),
        matrix(bin_training_rows(batches, features)),
        layout(matrix, tree_threads) {}

  /// The dense bins are held twice: by column to partition rows, and by row to build histograms.
  /// This frees the first copy, at the price of slower partitions.
  void keep_only_tiles();

  std::vector<FeatureBins> features;
  BinnedMatrix matrix;
  HistogramLayout layout;
};

class Dataset {
 public:
  /// `table` must outlive the data set. It is binned when a histogram finder first asks.
  Dataset(const Table& table, std::vector<u32> categories, const BinningConfig& config);

  /// Bins the batches now, and holds nothing else. `ranks` hold the other rows.
  Dataset(const Batches& batches, const BinningConfig& config, Collective& ranks);

  size_t rows() const { return rows_; }

  std::span<const u32> categories() const { return categories_; }

  /// Null when only the bins are held.
  const Table* table() const { return table_; }

  /// `row_ranks` hold the other rows, and must all call this together. The first call lays the
  /// bins out for `tree_threads` to share each tree.
  std::shared_ptr<const TrainingBins> bins(Collective& row_ranks, size_t tree_threads);

 private:
  const Table* table_ = nullptr;
  size_t rows_;
  std::vector<u32> categories_;
  BinningConfig config_;
  std::mutex mutex_;
  std::shared_ptr<const TrainingBins> bins_;
  size_t binned_by_ = 1;  // how many ranks chose `bins_`
};

}  // namespace bocage
