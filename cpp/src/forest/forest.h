// Growing the trees of a forest, each on one thread.
#pragma once

#include "forest/bag.h"
#include "forest/coded_column.h"
#include "forest/node_labels.h"
#include "model/tree.h"

namespace bocage::forest {

class ForestFinder;

/// Tree number t depends only on the data, the configuration and t. So a forest may be grown in
/// any number of calls, by any number of threads or ranks.
class Forest {
 public:
  /// Codes the table, which is not needed afterwards. The targets and `config` are borrowed.
  Forest(const Table& table, std::span<const u32> categories, const Targets& targets,
         const ForestConfig& config);

  /// Appends the trees with the given numbers. If it is interrupted, `trees` gains those that
  /// were finished before the first that was not.
  void grow(Range numbers, std::vector<Tree>& trees) const;

 private:
  Tree grow_one(size_t number, ForestFinder& finder) const;
  std::vector<BagRow> fill_bag(size_t number) const;
  void balance_classes(std::span<BagRow> rows) const;

  const ForestConfig& config_;
  ForestTargets targets_;
  double weight_scale_ = 1;  // keeps the rows' weights within the range of float
  BagSampler sampler_;
  CodedTable coded_;
};

}  // namespace bocage::forest
