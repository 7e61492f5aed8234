// Finding the best split in a slice of a histogram.
#pragma once

#include "hist/histogram.h"
#include "hist/tile_plan.h"
#include "split/categorical.h"

namespace bocage {

/// One node, as the search needs it.
struct SearchedNode {
  const OpenNode* node;
  NodeScan scan;
};

/// One for each thread.
class SliceSearch {
 public:
  SliceSearch(std::span<const FeatureBins> bins, const TreeConfig& config, Range own_features)
      : bins_(bins), config_(config), own_features_(own_features) {}

  /// Replaces `best` if the slice has a better split. `histogram` starts at the tile.
  void improve(Split& best, const SearchedNode& searched, const Tile& tile, const Slice& slice,
               Histogram histogram);

 private:
  struct Context {
    Split& best;
    const NodeScan& scan;
    const OpenNode& node;
    Histogram histogram;
  };

  void scan_run(const Context& context, std::span<const FeatureSlots> features) const;
  void scan_feature(const Context& context, const FeatureSlots& slots, bool missing_left) const;
  void scan_categories(const Context& context, const FeatureSlots& slots);
  void scan_with_handicap(const Context& context, const FeatureSlots& slots);
  void offer(const Context& context, const FeatureSlots& slots, size_t bin, double gain,
             bool missing_left) const;
  FixedSums missing_sums(const Context& context, const FeatureSlots& slots) const;

  std::span<const FeatureBins> bins_;
  const TreeConfig& config_;
  Range own_features_;
  CategorySearch categories_;
  Levels levels_;
};

}  // namespace bocage
