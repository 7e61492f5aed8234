// The split finder of forests. It serves one thread, which grows one tree after another with it.
#pragma once

#include "forest/absolute_error.h"
#include "forest/level_order.h"
#include "forest/path_features.h"
#include "forest/shortlist.h"
#include "forest/threshold_search.h"
#include "split/split_finder.h"

namespace bocage::forest {

/// The one threshold that an extra tree tries for a feature.
struct RandomCut {
  u32 code = 0;     // the node's rows go left up to this one
  u32 highest = 0;  // of their codes, missing aside
  double value = 0;
};

class ForestFinder final : public SplitFinder {
 public:
  ForestFinder(const CodedTable& table, const ForestTargets& targets, const ForestConfig& config);

  /// Begins a tree on ascending `rows`, and returns their sums.
  NodeSums start(std::vector<BagRow> rows, std::vector<u32> features);

  /// Also moves the rows of each split's left child to the front of its node, which is how their
  /// sums are found. Gains are falls in weighted impurity, added over the targets.
  void search(std::span<const OpenNode> nodes, std::span<Split> best) override;

  void apply(std::span<const AppliedSplit> splits) override;

  void close(std::span<const i32>) override {}

  /// The rows of any node of the tree.
  std::span<const BagRow> rows_of(size_t node) const {
    return std::span(rows_).subspan(ranges_[node].begin, ranges_[node].size());
  }

 private:
  /// The best split so far, in terms of its column's codes.
  struct Candidate {
    i32 feature = -1;
    CodeBoundary boundary;
    RandomCut cut;
  };

  /// Where the search of a node stands.
  struct Search {
    Candidate best;
    double enough = kInfinity;  // a score that cannot be beaten
    size_t tried = 0;
    bool any_varies = false;
  };

  void search_node(const OpenNode& node, Split& split);
  template <class Criterion>
  void search_features(const OpenNode& node, const Criterion& criterion, Split& split);
  template <class Criterion>
  bool try_features(std::span<const u32> features, const Criterion& criterion, ChildLimits limits,
                    RandomStream& random, Search& search);
  template <class Criterion>
  void try_feature(u32 feature, const Criterion& criterion, const ChildLimits& limits,
                   RandomStream& random, Candidate& best);
  std::span<const Entry> order_levels(u32 feature, std::span<const Entry> entries,
                                      RandomStream& random);
  OutputSet draw_outputs(RandomStream& random) const;
  bool varies(u32 feature, Range range);
  double highest_possible_score(const MeanGap& criterion);
  void describe_threshold(const Candidate& best, Range range, Split& split);
  void describe_categories(const Candidate& best, Range range, Split& split);
  void partition(Range range, const u32* codes, u32 first_right, u32 also_left, LabelSums left_sums,
                 Split& split);
  NodeSums sums_of(std::span<const BagRow> rows) const;

  std::span<const CodedColumn> columns_;
  const ForestTargets& targets_;
  const ForestConfig& config_;
  NodeLabels labels_;
  RankedTargets ranked_;
  NodeSorter sorter_;
  Shortlist shortlist_;
  SmallNodeSearch small_node_;
  LevelOrder level_order_;
  std::vector<OutputState> output_states_;

  std::vector<BagRow> rows_;  // each node's are a run of these
  Buffer<BagRow> right_rows_;
  std::vector<Range> ranges_;  // of each node
  std::vector<u32> features_;  // shuffled as a node draws them
  std::vector<u32> swaps_;
  std::vector<Range> constant_in_;  // for each feature, the last rows on which it was constant
  std::vector<u32> left_levels_;    // of the best split so far
  std::vector<u8> is_left_level_;   // all zeros between uses
  PathFeatures differing_;          // categorical columns whose levels were found to differ
  PathFeatures sorted_;             // and those whose neighbours in code were found to be alike
  i32 node_ = 0;                    // the one being searched
  u64 tree_key_ = 0;
  double min_leaf_weight_ = 0;
  size_t unchecked_work_ = 0;
};

}  // namespace bocage::forest
