// Building, subtracting and scanning the histograms of a batch of nodes, on threads.
//
// With enough tiles to go round, one task takes a tile all the way from rows to best split while it
// is in cache. Otherwise a node's rows are cut into parts, which are built apart and then added up.
#pragma once

#include <optional>

#include "hist/exchange.h"
#include "hist/row_partition.h"
#include "hist/slice_search.h"
#include "hist/tile_builder.h"

namespace bocage {

/// One histogram to build from rows, and perhaps its sibling's to derive.
struct BuildJob {
  static constexpr size_t kNotSearched = ~size_t{0};

  i32 node = 0;
  size_t searched = kNotSearched;  // positions in the batch of searched nodes
  size_t sibling_searched = kNotSearched;
  Histogram kept;    // where to leave the histogram; empty if nobody will need it
  Histogram parent;  // becomes the sibling's; empty if that is not derived
};

/// What stays the same for every batch of one tree.
struct TreeInputs {
  std::span<const TilePlan> plans;
  std::span<const u8> features;
  const RowPartition* rows = nullptr;
  int count_bits = 0;
};

class BatchSearch {
 public:
  BatchSearch(const HistogramLayout& layout, const TreeConfig& config, Range own_features,
              Collective& row_ranks, HistogramPool& pool);

  void run(const TreeInputs& tree, std::span<const BuildJob> jobs,
           std::span<const SearchedNode> nodes, std::span<Split> best);

 private:
  struct alignas(64) Worker {
    SliceSearch search;
    TileBuilder builder;
    HistogramPool scratch_pool;
    Histogram scratch;  // for a tile that is scanned and forgotten
    std::vector<Items> pieces;
    std::vector<Split> best;  // by searched node
  };

  /// `parts` indexes `parts_`, and is empty for a task that scans what it builds.
  struct BuildTask {
    const BuildJob* job;
    const TilePlan* plan;
    Range parts;
    size_t part;
    size_t home;  // the thread that is likeliest to have its data in cache
  };

  struct ScanTask {
    const BuildJob* job;
    const Tile* tile;
    const Slice* slice;
    Range parts;
  };

  void plan_tasks(const TreeInputs& tree, std::span<const BuildJob> jobs);
  void stage_job(const TreeInputs& tree, const BuildJob& job, size_t parts);
  void build(const TreeInputs& tree, const BuildTask& task, Worker& worker);
  void add_parts(const ScanTask& task) const;
  void scan(const BuildJob& job, const Tile& tile, const Slice& slice, Histogram built,
            Worker& worker) const;
  void merge_and_scan(const TreeInputs& tree);

  const HistogramLayout& layout_;
  const TreeConfig& config_;
  Range own_features_;
  HistogramPool& pool_;
  std::optional<HistogramExchange> exchange_;
  std::vector<Worker> workers_;

  std::span<const SearchedNode> nodes_;
  std::vector<BuildTask> build_tasks_;
  std::vector<ScanTask> scan_tasks_;
  std::vector<const BuildJob*> whole_jobs_;
  std::vector<Histogram> parts_;     // a job's first part receives the others
  std::vector<Histogram> sums_;      // those first parts
  std::vector<Histogram> borrowed_;  // from the pool, for this batch
};

}  // namespace bocage
