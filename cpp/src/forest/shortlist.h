// Finding the exact best threshold of a large node without sorting most of its rows.
//
// The rows are counted into buckets of neighbouring codes, as for a histogram. A bucket's sums
// bound the score of every threshold within it. Only the buckets that could hold the best keep
// their rows; each run of the others shrinks to its sums. The split is the one that a full sort
// would give, and most features are turned down with no sort at all.
#pragma once

#include "forest/best_boundary.h"

namespace bocage::forest {

class Shortlist {
 public:
  explicit Shortlist(const NodeLabels& labels) : labels_(labels) {}

  /// Returns false if no threshold of the column in `sorter` can beat `best`. Otherwise it may
  /// shorten its listing, in a way that leaves the best threshold as it is.
  template <class Criterion>
  bool narrow(NodeSorter& sorter, u32 missing, const Criterion& criterion,
              const ChildLimits& limits, CodeBoundary best) {
    if constexpr (!Criterion::kIsCostly) {
      if (sorter.is_counted() || sorter.listing().codes.size() < kFewestRows ||
          !fill_buckets(sorter, missing))
        return true;
      if (bound_buckets() < criterion.squared_gaps(best.score * kBelowRounding)) return false;
      scan_entries(criterion, bucket_entries(), bucket_count_, labels_, limits, best);
      const double bar = criterion.squared_gaps(best.score * kBelowRounding);
      sorter.replace(rows_that_reach(bar, sorter, missing));
    }
    return true;
  }

 private:
  static constexpr size_t kFewestRows = 128;
  static constexpr double kBelowRounding = 1 - 1e-7;

  /// From a code to its bucket. Missing values have the one after the last.
  auto bucket_finder() const {
    return [base = base_, shift = shift_, count = bucket_count_](u32 code) -> size_t {
      return std::min((code - base) >> shift, count);
    };
  }

  std::span<const LabelSums> outputs_of(size_t bucket) const {
    return std::span(table_).subspan(bucket * labels_.totals.size(), labels_.totals.size());
  }

  bool fill_buckets(const NodeSorter& sorter, u32 missing);
  double bound_buckets();
  std::span<const Entry> bucket_entries();
  Listing rows_that_reach(double bar, const NodeSorter& sorter, u32 missing);

  const NodeLabels& labels_;
  u32 base_ = 0;  // the first code of the first bucket, which may wrap below 0
  u32 shift_ = 0;
  u32 bucket_count_ = 0;
  std::vector<LabelSums> table_;  // [bucket][output]

  // The sums before each bucket, and then of them all.
  std::vector<double> weights_before_;
  std::vector<double> amounts_before_;
  std::vector<double> bounds_;  // [side of the missing values][bucket]
  std::vector<u8> is_kept_;

  std::vector<Entry> entries_;
  std::vector<u32> codes_;
  std::vector<LabelSums> label_sums_;
  std::vector<u32> outputs_;
};

}  // namespace bocage::forest
