#include "predict/sparse_scorer.h"

#include <bit>

#include "base/random.h"
#include "predict/inputs.h"

namespace bocage {
namespace {

constexpr i32 kNone = std::numeric_limits<i32>::max();

i32 next_node(const Tree& tree, i32 node, double value) {
  return tree.child[node] + !tree.goes_left(node, value);
}

/// One tree's zero paths. Each is named by its top node, and ends in a leaf.
class ZeroPaths {
 public:
  void index(const Tree& tree, double absent) {
    nodes_.assign(tree.size(), {});
    for (i32 node = 0; node < i32(tree.size()); ++node) {
      const i32 top = nodes_[node].top;
      if (tree.is_leaf(node)) {
        nodes_[top].leaf = node;
        continue;
      }
      ++nodes_[top].length;
      nodes_[node].straight = next_node(tree, node, absent);
      for (const i32 child : {tree.child[node], tree.child[node] + 1}) {
        nodes_[child].top = child == nodes_[node].straight ? top : child;
      }
    }
    buckets_.assign(std::bit_ceil(2 * tree.size()), {});
    // From the bottom up, so that each list of splits ends up in the path's order.
    for (i32 node = i32(tree.size()); node-- > 0;) {
      if (tree.is_leaf(node)) continue;
      const u64 key = key_of(nodes_[node].top, tree.feature[node]);
      Bucket& bucket = buckets_[position_of(key)];
      nodes_[node].later = bucket.first;
      bucket = {key, node};
    }
  }

  i32 find_leaf(const Tree& tree, const Table& table, size_t row, double absent) const {
    const Range entries = table.sparse.entries(row);
    i32 node = 0;
    while (!tree.is_leaf(node)) {
      // Searching the row at each split is quicker on a short path.
      if (nodes_[node].top != node || 4 * size_t{nodes_[node].length} < entries.size()) {
        node = next_node(tree, node, value_at(table, row, tree.feature[node], absent));
      } else {
        node = leave_path(tree, node, table.sparse, entries);
      }
    }
    return node;
  }

 private:
  struct Node {
    i32 top = 0;
    i32 straight = 0;   // the child on the same path
    i32 later = kNone;  // the path's next split on the same feature
    i32 leaf = 0;       // of the path, at its top node
    u32 length = 0;     // likewise
  };

  /// An entry of a hash table from a path and a feature to their first split.
  struct Bucket {
    u64 key = 0;
    i32 first = kNone;
  };

  static u64 key_of(i32 top, i32 feature) { return u64(top) << 32 | u64(feature); }

  size_t position_of(u64 key) const {
    size_t position = key * kGoldenRatio >> (64 - std::countr_zero(buckets_.size()));
    while (buckets_[position].first != kNone && buckets_[position].key != key) {
      position = (position + 1) & (buckets_.size() - 1);
    }
    return position;
  }

  /// The top of the path that the row turns on to, or this path's leaf.
  i32 leave_path(const Tree& tree, i32 top, const SparseRows& sparse, Range entries) const {
    i32 turn = kNone, next = nodes_[top].leaf;
    for (size_t k = entries.begin; k < entries.end; ++k) {
      const i32 first = buckets_[position_of(key_of(top, sparse.features[k]))].first;
      for (i32 node = first; node < turn; node = nodes_[node].later) {
        if (const i32 child = next_node(tree, node, sparse.values[k]);
            child != nodes_[node].straight) {
          turn = node;
          next = child;
        }
      }
    }
    return next;
  }

  std::vector<Node> nodes_;
  std::vector<Bucket> buckets_;
};

class SparseScorer final : public Scorer {
 public:
  SparseScorer(const Ensemble& ensemble, const Table& table) : ensemble_(ensemble), table_(table) {}

  void add_trees(Range rows, Range trees, Planes<double> scores) override {
    walk(rows, trees,
         [&](size_t t, size_t i, i32 node) { add_leaf(ensemble_.trees[t], node, scores, i); });
  }

  void find_leaves(Range rows, Range trees, Planes<i32> leaves) override {
    walk(rows, trees, [&](size_t t, size_t i, i32 node) { leaves[i][t - trees.begin] = node; });
  }

 private:
  void walk(Range rows, Range trees, FunctionRef<void(size_t, size_t, i32)> visit) {
    const double absent = absent_value(ensemble_);
    for (size_t t = trees.begin; t < trees.end; ++t) {
      check_interrupt();
      paths_.index(ensemble_.trees[t], absent);
      for (size_t i = 0; i < rows.size(); ++i) {
        visit(t, i, paths_.find_leaf(ensemble_.trees[t], table_, rows.begin + i, absent));
      }
    }
  }

  const Ensemble& ensemble_;
  const Table& table_;
  ZeroPaths paths_;
};

}  // namespace

size_t zero_path_length(const Ensemble& ensemble, const Tree& tree) {
  size_t length = 0;
  tree.find_leaf([&](size_t) {
    ++length;
    return absent_value(ensemble);
  });
  return length;
}

std::unique_ptr<Scorer> make_sparse_scorer(const Ensemble& ensemble, const Table& table) {
  return std::make_unique<SparseScorer>(ensemble, table);
}

}  // namespace bocage
