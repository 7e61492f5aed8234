// The leaves that have a split to offer. The order in which they leave is the only difference
// between level-wise, leaf-wise and depth-first growth.
#pragma once

#include <memory>

#include "split/split.h"
#include "split/tree_config.h"

namespace bocage {

struct Candidate {
  OpenNode node;
  Split split;
};

class Frontier {
 public:
  virtual ~Frontier() = default;

  virtual void push(Candidate&& candidate) = 0;

  /// Fills `batch` with the candidates to split next, and leaves it empty when the tree is done.
  /// Their children take the next node ids, in the order of the batch.
  virtual void pop(std::vector<Candidate>& batch) = 0;

  /// How many more splits there can be after the last batch.
  virtual size_t splits_left() const = 0;

  /// If some nodes were split on trial: the splits that stand, in the order of their turns.
  virtual const std::vector<i32>* standing_splits() const { return nullptr; }
};

/// With `look_ahead`, leaf-wise growth splits likely leaves before their turn, so that threads and
/// ranks meet a few times a tree and not once a leaf. It changes no tree.
std::unique_ptr<Frontier> make_frontier(const TreeConfig& config, bool look_ahead);

}  // namespace bocage
