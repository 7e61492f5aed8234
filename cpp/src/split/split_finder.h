// The seam between the grower, which sees nodes, and whatever holds the rows.
#pragma once

#include "split/split.h"

namespace bocage {

/// Each turn the grower calls `apply`, then `search` on those of the new children that may split.
/// Node 0 is searched first, with no `apply` before it. Nodes that found no split may be searched
/// once more straight away, in a batch of their own.
class SplitFinder {
 public:
  virtual ~SplitFinder() = default;

  /// Writes each node's best acceptable split to `best`, which arrives filled with Split{}.
  /// Ties, and the side for missing values that the node lacks, follow split/rules.h.
  virtual void search(std::span<const OpenNode> nodes, std::span<Split> best) = 0;

  /// Divides each node's rows between its children. The work may be put off until it is needed,
  /// but the Split objects last only until the next `apply`.
  virtual void apply(std::span<const AppliedSplit> splits) = 0;

  /// These searched nodes will stay leaves, so whatever was kept for splitting them can go.
  virtual void close(std::span<const i32> nodes) = 0;

  /// Whether a search has such a fixed cost that some nodes should be split on trial, to make
  /// fewer and larger batches. The finished tree may then leave out splits that were applied.
  virtual bool prefers_batches() const { return false; }
};

}  // namespace bocage
