// Values and thresholds become unsigned keys, so that a step is a comparison and an add with carry.
// A missing value has the key 0 and goes left. A split that sends it right subtracts 1 from both
// sides, which wraps it around to the top.
#include "predict/tree_walk.h"

#include "base/bucketize.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 256;
constexpr size_t kKeyBytes = size_t{16} << 20;  // for each thread
constexpr size_t kMostSetBits = size_t{1} << 29;
constexpr size_t kStepsAPass = 2;

/// A leaf is its own child, under a threshold that no key exceeds.
template <class Real>
struct Node {
  Key<Real> threshold;
  u32 child;
  u16 input;
  u16 wrap;
};

/// A categorical split's run of bits, set for the keys that go right. A category's key is its
/// code + 1, and keys past `last` share its bit. Other nodes point to one clear bit.
struct SetBits {
  u32 first = 0;
  u32 last = 0;
};

u32 last_set_bit(std::span<const i32> set) { return set.empty() ? 1 : u32(set.back()) + 2; }

template <class Real>
struct PackedTree {
  std::vector<Node<Real>> nodes;
  std::vector<SetBits> sets;  // for each node, or empty if no split is categorical
  std::vector<u64> bits;

  void pack(const Tree& tree, const ModelInputs& inputs, bool missing) {
    if (nodes.size() < tree.size()) nodes.resize(tree.size());
    for (size_t node = 0; node < tree.size(); ++node) {
      // Leaves and splits alternate at random, so this selects and does not branch.
      const Key<Real> leaf = -Key<Real>(tree.is_leaf(node));
      const u16 wrap = u16(~leaf & ~tree.flags[node] & kMissingLeft & missing);
      const Real nearest = Real(tree.threshold[node]);
      const Key<Real> at_most = unsigned_key(nearest) - (nearest > tree.threshold[node]);
      nodes[node] = {(at_most - wrap) | leaf, u32((tree.child[node] & ~leaf) | (node & leaf)),
                     u16(inputs.first[tree.feature[node] & ~leaf] & ~leaf), wrap};
    }
    sets.clear();
    if (std::any_of(tree.flags.begin(), tree.flags.end(),
                    [](u8 flags) { return flags & ModelInputs::kReadingFlags; })) {
      pack_special_splits(tree, inputs);
    }
  }

  void pack_special_splits(const Tree& tree, const ModelInputs& inputs) {
    bits.assign(1, 0);
    for (size_t node = 0; node < tree.size(); ++node) {
      if (!(tree.flags[node] & ModelInputs::kReadingFlags) || tree.is_leaf(node)) continue;
      nodes[node].input = u16(inputs.of_split(tree, node));
      if (!(tree.flags[node] & kCategorical)) continue;
      nodes[node].threshold = ~Key<Real>{0};
      const auto set = tree.category_set(node);
      const size_t word = bits.size();
      sets.resize(tree.size());
      sets[node] = {u32(64 * word), last_set_bit(set)};
      bits.resize(word + sets[node].last / 64 + 1, ~u64{0});
      bits[word] ^= tree.flags[node] & kMissingLeft;
      for (const i32 code : set) bits[word + (code + 1) / 64] ^= u64{1} << (code + 1) % 64;
    }
  }
};

/// Sends a block of rows, whose keys are [input][kBlockRows], to their leaves. Rows that have
/// arrived drop out after each pass, so a few deep ones do not hold up the rest.
template <bool Missing, bool Categories, class Real>
void walk_block(const PackedTree<Real>& tree, const Key<Real>* keys, size_t count, u32* leaves) {
  const Node<Real>* nodes = tree.nodes.data();
  const SetBits* sets = tree.sets.data();
  const u64* bits = tree.bits.data();
  u32 walking[kBlockRows];
  for (size_t i = 0; i < count; ++i) {
    walking[i] = u32(i);
    leaves[i] = 0;
  }
  while (count > 0) {
    size_t kept = 0;
    for (size_t k = 0; k < count; ++k) {
      const size_t row = walking[k];
      size_t at = leaves[row];
      for (size_t step = 0; step < kStepsAPass; ++step) {
        const Node<Real>& node = nodes[at];
        const Key<Real> key = keys[node.input * kBlockRows + row];
        u32 next = node.child + (node.threshold < Key<Real>(Missing ? key - node.wrap : key));
        if constexpr (Categories) {
          const size_t bit = sets[at].first + std::min<Key<Real>>(key, sets[at].last);
          next += bits[bit / 64] >> bit % 64 & 1;
        }
        at = next;
      }
      leaves[row] = u32(at);
      walking[kept] = u32(row);
      kept += nodes[at].child != at;
    }
    count = kept;
  }
}

template <class Real>
class TreeWalk final : public Scorer {
 public:
  TreeWalk(const Ensemble& ensemble, const ModelInputs& inputs, const Table& table, size_t rows)
      : ensemble_(ensemble),
        inputs_(inputs),
        reader_(inputs, table, kBlockRows),
        keys_(round_up(rows, kBlockRows) * inputs.size()) {}

  void add_trees(Range rows, Range trees, Planes<double> scores) override {
    walk(rows, trees, [&](size_t t, Range block, const u32* leaves) {
      const Tree& tree = ensemble_.trees[t];
      const double weight = tree.weight;
      const double* values[kBlockRows];
      for (size_t i = 0; i < block.size(); ++i) values[i] = tree.leaf_values(leaves[i]).data();
      for (size_t k = 0; k < tree.width; ++k) {
        double* score = scores[tree.first_output + k] + block.begin;
        for (size_t i = 0; i < block.size(); ++i) score[i] += weight * values[i][k];
      }
    });
  }

  void find_leaves(Range rows, Range trees, Planes<i32> found) override {
    walk(rows, trees, [&](size_t t, Range block, const u32* leaves) {
      for (size_t i = 0; i < block.size(); ++i) found[block.begin + i][t - trees.begin] = leaves[i];
    });
  }

 private:
  void walk(Range rows, Range trees, FunctionRef<void(size_t, Range, const u32*)> visit) {
    const bool missing = read_keys(rows);
    u32 leaves[kBlockRows];
    for (size_t t = trees.begin; t < trees.end; ++t) {
      check_interrupt();
      tree_.pack(ensemble_.trees[t], inputs_, missing);
      const auto walker = !tree_.sets.empty() ? walk_block<true, true, Real>
                          : missing           ? walk_block<true, false, Real>
                                              : walk_block<false, false, Real>;
      for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
        const Range block{begin, std::min(begin + kBlockRows, rows.size())};
        walker(tree_, &keys_[begin * inputs_.size()], block.size(), leaves);
        visit(t, block, leaves);
      }
    }
  }

  /// Returns whether any value is missing.
  bool read_keys(Range rows) {
    bool missing = false;
    for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
      const size_t count = std::min(kBlockRows, rows.size() - begin);
      const Planes<Key<Real>> block{&keys_[begin * inputs_.size()], kBlockRows};
      reader_.read({rows.begin + begin, rows.begin + begin + count},
                   [&](size_t input, const InputBlock<Real>& column) {
                     Key<Real> entries[kBlockRows + 1];
                     missing |= to_keys(column.values, inputs_.is_categorical(input),
                                        column.entry_rows ? entries : block[input]);
                     if (column.entry_rows) column.spread(entries, count, block[input]);
                   });
    }
    return missing;
  }

  static bool to_keys(std::span<const Real> values, bool categorical, Key<Real>* keys) {
    Key<Real> missing = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const Real value = values[i];
      if (categorical) {
        keys[i] = value >= 0 ? u32(i32(std::min(value, Real(0x1p30)))) + 1 : 0;
      } else {
        keys[i] = value == value ? unsigned_key(value) : 0;
        missing |= value != value;
      }
    }
    return missing != 0;
  }

  const Ensemble& ensemble_;
  const ModelInputs& inputs_;
  InputReader<Real> reader_;
  Buffer<Key<Real>> keys_;  // [block][input][kBlockRows]
  PackedTree<Real> tree_;
};

}  // namespace

size_t tree_walk_rows(const Ensemble& ensemble, const ModelInputs& inputs, const Table& table) {
  if (inputs.size() == 0 || inputs.size() > std::numeric_limits<u16>::max()) return 0;
  for (const Tree& tree : ensemble.trees) {
    if (tree.set_starts.size() == 1) continue;
    if ((inputs.largest_code + 128) * (tree.size() / 2) > kMostSetBits) return 0;
  }
  const size_t row_bytes = inputs.size() * (inputs.fit_float(table) ? 4 : 8);
  return kKeyBytes / row_bytes / kBlockRows * kBlockRows;
}

std::unique_ptr<Scorer> make_tree_walk(const Ensemble& ensemble, const ModelInputs& inputs,
                                       const Table& table, size_t most_rows) {
  if (inputs.fit_float(table)) {
    return std::make_unique<TreeWalk<float>>(ensemble, inputs, table, most_rows);
  }
  return std::make_unique<TreeWalk<double>>(ensemble, inputs, table, most_rows);
}

}  // namespace bocage
