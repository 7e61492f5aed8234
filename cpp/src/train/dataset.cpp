#include "train/dataset.h"

#include "base/errors.h"
#include "base/limits.h"

namespace bocage {
namespace {

void check(std::span<const u32> categories, const BinningConfig& config) {
  const size_t features = categories.size();
  if (const size_t listed = config.max_bins_by_feature.size(); listed > 0 && listed != features) {
    reject("max_bin_by_feature has ", listed, " entries, but X has ", features, " features.");
  }
  for (const auto& [feature, cuts] : config.forced_cuts) {
    if (feature >= features || categories[feature] > 0) {
      reject("Bins are forced on feature ", feature, ", which is not a numeric feature of X.");
    }
    if (cuts.size() >= config.max_bins_of(feature)) {
      reject("Feature ", feature, " has ", cuts.size(), " forced bounds, which is too many for ",
             config.max_bins_of(feature), " bins. Raise max_bin.");
    }
  }
  for (size_t feature = 0; feature < features; ++feature) {
    if (const size_t bins = config.max_bins_of(feature); bins < 2 || bins > kMaxBins) {
      reject("The number of bins must be from 2 to ", kMaxBins, ", but is ", bins, ".");
    }
  }
  if (config.min_bin_rows < 1 || config.sample_rows < 1) {
    reject("The rows for each bin, and the rows that bins are chosen from, must be at least 1.");
  }
  for (const u32 levels : categories) {
    if (levels > kMaxCategories) reject("A feature has more than ", kMaxCategories, " categories.");
  }
}

}  // namespace

void TrainingBins::keep_only_tiles() {
  for (const Tile& tile : layout.tiles) {
    for (size_t i = 0; i < tile.columns.size(); ++i) {
      DenseColumn& column = matrix.dense[size_t(tile.columns[i].source - matrix.dense.data())];
      if (column.bytes != nullptr) column.bytes = tile.codes.data() + i;
      if (column.words != nullptr)
        column.words = reinterpret_cast<const u16*>(tile.codes.data()) + i;
      column.stride = tile.row_bytes / tile.code_bytes;
    }
  }
  matrix.memory.clear();
}

Dataset::Dataset(const Table& table, std::vector<u32> categories, const BinningConfig& config)
    : table_(&table), rows_(table.rows), categories_(std::move(categories)), config_(config) {
  if (categories_.size() != table.features) {
    reject("The table has ", table.features, " features, but ", categories_.size(),
           " are described.");
  }
  check(categories_, config);
}

Dataset::Dataset(const Batches& batches, const BinningConfig& config, Collective& ranks)
    : rows_(batches.rows), categories_(batches.categories), binned_by_(ranks.size()) {
  check(categories_, config);
  const auto bins = std::make_shared<TrainingBins>(batches, config, ranks, thread_count());
  bins->keep_only_tiles();  // whoever streams their rows is short of memory
  bins_ = bins;
}

std::shared_ptr<const TrainingBins> Dataset::bins(Collective& row_ranks, size_t tree_threads) {
  if (table_ == nullptr) {
    if (row_ranks.size() == binned_by_) return bins_;
    reject("This Dataset was binned by ", binned_by_, " rank(s), and cannot be trained on by ",
           row_ranks.size(), ". Build it with the same communicator.");
  }
  const auto bin = [&] {
    return std::make_shared<TrainingBins>(Batches::of(*table_, categories_), config_, row_ranks,
                                          tree_threads);
  };
  if (row_ranks.size() > 1) return bin();  // these depend on the other ranks' rows too
  const std::lock_guard lock(mutex_);
  if (!bins_) bins_ = bin();
  return bins_;
}

}  // namespace bocage
