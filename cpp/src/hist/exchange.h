// Merging histograms across ranks that hold different rows.
#pragma once

#include "comm/collective.h"
#include "hist/histogram.h"
#include "hist/layout.h"

namespace bocage {

/// The features that a rank searches: runs of about equally many bins.
Range features_of_rank(std::span<const FeatureBins> features, size_t rank, size_t ranks);

/// Each rank packs its columns in its own way, so slots travel in the order of their features.
class HistogramExchange {
 public:
  HistogramExchange(const HistogramLayout& layout, Collective& ranks);

  /// One reduce-scatter, after which this rank's own features hold the sums over all ranks.
  /// `features` flags those in use; empty means all.
  void merge(std::span<const Histogram> histograms, std::span<const u8> features);

 private:
  struct Slots {
    size_t first = 0, size = 0;
    size_t padding = 0;  // up to the next feature; it depends on how this rank packed its columns
  };

  template <class Visitor>
  void for_each_array(size_t rank, std::span<const Histogram> histograms,
                      std::span<const u8> features, const Visitor& visit) const;

  Collective& ranks_;
  std::vector<Slots> slots_;  // by feature
  std::vector<Range> owned_;  // features, by rank
  std::vector<i64> sent_;
  std::vector<i64> received_;
};

}  // namespace bocage
