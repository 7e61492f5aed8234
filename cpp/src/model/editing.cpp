#include "model/editing.h"

#include "base/errors.h"

namespace bocage {
namespace {

/// The nodes that the root reaches, breadth first.
std::vector<size_t> breadth_first(std::span<const i32> left, std::span<const i32> right) {
  std::vector<size_t> order = {0};
  std::vector<bool> reached(left.size());
  reached[0] = true;
  for (size_t position = 0; position < order.size(); ++position) {
    const size_t node = order[position];
    if (left[node] < 0) continue;
    for (const i32 child : {left[node], right[node]}) {
      if (child < 0 || size_t(child) >= left.size() || reached[child]) {
        reject("Node ", node, " cannot have node ", child, " as a child.");
      }
      reached[child] = true;
      order.push_back(child);
    }
  }
  return order;
}

template <class T>
std::vector<T> gathered(const std::vector<T>& items, std::span<const size_t> order, size_t nodes) {
  if (items.size() != nodes) {
    reject("A tree of ", nodes, " nodes has an array of ", items.size(), " entries.");
  }
  std::vector<T> result;
  result.reserve(order.size());
  for (const size_t node : order) result.push_back(items[node]);
  return result;
}

}  // namespace

Ensemble first_rounds(const Ensemble& ensemble, size_t rounds) {
  if (rounds > ensemble.rounds()) {
    reject("The model has ", ensemble.rounds(), " rounds, fewer than ", rounds, ".");
  }
  Ensemble result = ensemble;
  result.trees.resize(rounds * ensemble.trees_per_round);
  return result;
}

Ensemble joined(const Ensemble& first, const Ensemble& second) {
  if (first.features != second.features || first.outputs() != second.outputs() ||
      first.trees_per_round != second.trees_per_round || first.average != second.average) {
    reject("Models can be joined only if their features, outputs and kind of round agree.");
  }
  Ensemble result = first;
  result.trees.insert(result.trees.end(), second.trees.begin(), second.trees.end());
  return result;
}

Tree with_adjacent_children(const Tree& loose, std::span<const i32> right) {
  const size_t nodes = loose.child.size();
  if (nodes == 0 || right.size() != nodes || loose.values.size() != nodes * loose.width) {
    reject("A tree needs a root, and two children and a row of values for every node.");
  }
  const std::vector<size_t> order = breadth_first(loose.child, right);

  Tree tree = loose;
  tree.feature = gathered(loose.feature, order, nodes);
  tree.threshold = gathered(loose.threshold, order, nodes);
  tree.flags = gathered(loose.flags, order, nodes);
  tree.count = gathered(loose.count, order, nodes);
  tree.hessian = gathered(loose.hessian, order, nodes);
  tree.gain = gathered(loose.gain, order, nodes);
  tree.child.resize(order.size());

  std::vector<i32> new_leaf(nodes, -1);
  i32 next_child = 1;
  for (size_t node = 0; node < order.size(); ++node) {
    if (loose.child[order[node]] < 0) {
      new_leaf[order[node]] = i32(node);
    } else {
      tree.child[node] = next_child;
      next_child += 2;
    }
  }

  tree.values.clear();
  i32 next_row = 0;
  for (size_t old = 0; old < nodes; ++old) {
    const i32 leaf = new_leaf[old];
    if (leaf < 0) continue;
    tree.feature[leaf] = kLeaf;
    tree.child[leaf] = next_row++;
    tree.threshold[leaf] = 0;
    tree.flags[leaf] = 0;
    const double* row = loose.values.data() + old * loose.width;
    tree.values.insert(tree.values.end(), row, row + loose.width);
  }
  return tree;
}

}  // namespace bocage
