// The best split of one feature in one node, from its run of links.
#pragma once

#include "exact/presorted.h"
#include "split/categorical.h"

namespace bocage::exact {

/// A node under search, with the best split that this thread has found for it.
struct NodeSearch {
  const OpenNode& node;
  const NodeScan& scan;
  Split& best;
};

/// Keeps its working memory between searches. One for each thread.
class RunSearch {
 public:
  RunSearch(const Table& table, std::span<const u32> categories, const TreeConfig& config,
            const FixedSums* row_sums);

  void improve(const NodeSearch& search, const Run& run, std::span<const u32> links);

 private:
  void add_values(std::span<const u32> links);
  void scan_numbers(const NodeSearch& search, bool missing_left);
  void scan_levels(const NodeSearch& search);
  double value_at(size_t place) const;

  const Table& table_;
  std::span<const u32> categories_;
  const TreeConfig& config_;
  const FixedSums* row_sums_;

  // The run in hand: the sums up to and including each of its distinct values.
  Run run_;
  std::span<const u32> links_;
  Buffer<i64> gradients_;
  Buffer<i64> hessians_;
  size_t values_ = 0;
  size_t zero_rows_ = 0;
  FixedSums running_;
  FixedSums missing_;

  Levels levels_;
  CategorySearch category_search_;
};

}  // namespace bocage::exact
