// The best threshold of a numeric feature, by whichever scan is quickest.
#pragma once

#include "forest/best_boundary.h"
#include "forest/gap_scan.h"

namespace bocage::forest {

/// As `scan_entries`, on what `sorter` has read.
template <class Criterion>
bool search_thresholds(const Criterion& criterion, NodeSorter& sorter, u32 missing,
                       const NodeLabels& labels, const ChildLimits& limits, CodeBoundary& best) {
  return scan_entries(criterion, sorter.order(), missing, labels, limits, best);
}

bool search_thresholds(const MeanGap& criterion, NodeSorter& sorter, u32 missing,
                       const NodeLabels& labels, const ChildLimits& limits, CodeBoundary& best);

/// Searches several features of a small node at once, under MeanGap.
class SmallNodeSearch {
 public:
  SmallNodeSearch(const CodedTable& table, const ForestConfig& config);

  bool suits(size_t rows) const { return rows <= most_rows_; }

  /// Whether the feature is one that this search can take.
  bool takes(u32 feature) const { return sources_[feature].mask != 0; }

  void clear() { lanes_.count = 0; }

  /// Returns the feature's lane, which it keeps only if this search takes it.
  size_t add(u32 feature) {
    const size_t lane = lanes_.count;
    lanes_.offsets[lane] = sources_[feature].offset;
    lanes_.masks[lane] = sources_[feature].mask;
    lanes_.missing_codes[lane] = sources_[feature].missing_code;
    lanes_.count += takes(feature);
    return lane;
  }

  void run(std::span<const BagRow> rows, const NodeLabels& labels, const ChildLimits& limits);

  bool varies(size_t lane) const { return lanes_.varies >> lane & 1; }

  double score(size_t lane) const { return lanes_.scores[lane]; }

  CodeBoundary boundary(size_t lane) const;

 private:
  struct Source {
    u32 offset = 0;
    u32 mask = 0;
    u32 missing_code = 1;
  };

  Planes<const u8> records_;
  size_t most_rows_;
  std::vector<Source> sources_;  // by feature
  FeatureLanes lanes_;
};

}  // namespace bocage::forest
