// Values and thresholds become unsigned keys, so that a step is a comparison and an add with carry.
// A missing value has the key 0 and goes left. If any value is missing, each row gets a second set
// of keys, with the largest key in place of 0, for the splits that send it right.
#include "predict/per_tree_scorer.h"

#include "base/bucketize.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 128;
constexpr size_t kKeyBytes = size_t{16} << 20;  // for each thread
constexpr size_t kMostSetBits = size_t{1} << 29;
constexpr size_t kStepsAPass = 4;

/// A leaf is its own child, under a threshold that no key exceeds.
template <class Real>
struct Node {
  Key<Real> threshold;
  u32 child;
  u32 key;  // its position among a row's keys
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

  /// `right_keys` is where a row's second set of keys starts, or 0.
  void pack(const Tree& tree, const ModelInputs& inputs, u32 right_keys) {
    if (nodes.size() < tree.size()) nodes.resize(tree.size());
    for (size_t node = 0; node < tree.size(); ++node) {
      // Leaves and splits alternate at random, so this selects and does not branch.
      const Key<Real> leaf = -Key<Real>(tree.is_leaf(node));
      const Real nearest = Real(tree.threshold[node]);
      const Key<Real> at_most = unsigned_key(nearest) - (nearest > tree.threshold[node]);
      const u32 key = inputs.first[tree.feature[node] & ~leaf] +
                      right_keys * u32(~tree.flags[node] & kMissingLeft);
      nodes[node] = {at_most | leaf, u32((tree.child[node] & ~leaf) | (node & leaf)),
                     u32(key & ~leaf)};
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
      const u32 input = inputs.of_split(tree, node);
      nodes[node].key += input - inputs.first[tree.feature[node]];
      if (!(tree.flags[node] & kCategorical)) continue;
      nodes[node] = {~Key<Real>{0}, nodes[node].child, input};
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

/// Sends a block of rows to their leaves. The inner loop is one step for many rows, which do not
/// wait for one another. Rows that have arrived drop out after each pass.
template <bool Categories, class Real>
void walk_block(const PackedTree<Real>& tree, Planes<const Key<Real>> keys, size_t count,
                size_t first_steps, u32* leaves) {
  const Node<Real>* nodes = tree.nodes.data();
  const SetBits* sets = tree.sets.data();
  const u64* bits = tree.bits.data();
  u32 rows[kBlockRows], places[kBlockRows] = {};
  const Key<Real>* row_keys[kBlockRows];
  for (size_t k = 0; k < count; ++k) {
    rows[k] = u32(k);
    row_keys[k] = keys[k];
  }
  for (size_t steps = first_steps; count > 0; steps = kStepsAPass) {
    for (size_t step = 0; step < steps; ++step) {
#pragma GCC unroll 4
      for (size_t k = 0; k < count; ++k) {
        const u32 place = places[k];
        const Node<Real>& node = nodes[place];
        const Key<Real> key = row_keys[k][node.key];
        u32 next = node.child + (node.threshold < key);
        if constexpr (Categories) {
          const size_t bit = sets[place].first + std::min<Key<Real>>(key, sets[place].last);
          next += bits[bit / 64] >> bit % 64 & 1;
        }
        places[k] = next;
      }
    }
    size_t kept = 0;
    for (size_t k = 0; k < count; ++k) {
      const u32 row = rows[k], place = places[k];
      leaves[row] = places[kept] = place;
      rows[kept] = row;
      row_keys[kept] = row_keys[k];
      kept += nodes[place].child != place;
    }
    count = kept;
  }
}

/// `Width` is the tree's, or 0 for any.
template <size_t Width>
void add_leaves(const Tree& tree, std::span<const u32> leaves, Planes<double> totals) {
  const size_t width = Width > 0 ? Width : tree.width;
  const double weight = tree.weight;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const double* __restrict values = &tree.values[size_t(tree.child[leaves[i]]) * width];
    double* __restrict total = totals[i];
    for (size_t k = 0; k < width; ++k) total[k] += weight * values[k];
  }
}

template <class Real>
class PerTreeScorer final : public Scorer {
 public:
  PerTreeScorer(const Ensemble& ensemble, const ModelInputs& inputs, const Table& table,
                size_t rows)
      : ensemble_(ensemble),
        inputs_(inputs),
        reader_(inputs, table, kBlockRows),
        keys_(rows * inputs.size()),
        most_rows_(rows) {}

  /// Totals are kept as [row][output], so that a leaf's values are added as one run.
  void add_trees(Range rows, Range trees, Planes<double> scores) override {
    const size_t outputs = ensemble_.outputs();
    if (totals_.empty()) totals_ = Buffer<double>(most_rows_ * outputs);
    const Planes<double> totals{totals_.data(), outputs};
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t output = 0; output < outputs; ++output) totals[i][output] = scores[output][i];
    }
    walk(rows, trees, [&](size_t t, Range block, const u32* leaves) {
      const Tree& tree = ensemble_.trees[t];
      const auto add = tree.width == 1   ? add_leaves<1>
                       : tree.width == 2 ? add_leaves<2>
                                         : add_leaves<0>;
      add(tree, {leaves, block.size()}, {totals[block.begin] + tree.first_output, outputs});
    });
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t output = 0; output < outputs; ++output) scores[output][i] = totals[i][output];
    }
  }

  void find_leaves(Range rows, Range trees, Planes<i32> found) override {
    walk(rows, trees, [&](size_t t, Range block, const u32* leaves) {
      for (size_t i = 0; i < block.size(); ++i) found[block.begin + i][t - trees.begin] = leaves[i];
    });
  }

 private:
  void walk(Range rows, Range trees, FunctionRef<void(size_t, Range, const u32*)> visit) {
    while (!read_keys(rows)) {
      right_keys_ = u32(inputs_.size());
      keys_ = Buffer<Key<Real>>(2 * most_rows_ * inputs_.size());
    }
    u32 leaves[kBlockRows];
    for (size_t t = trees.begin; t < trees.end; ++t) {
      check_interrupt();
      const Tree& tree = ensemble_.trees[t];
      tree_.pack(tree, inputs_, right_keys_);
      const auto walker = tree_.sets.empty() ? walk_block<false, Real> : walk_block<true, Real>;
      const size_t balanced_depth = std::bit_width(tree.size()) - 1;
      for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
        const Range block{begin, std::min(begin + kBlockRows, rows.size())};
        walker(tree_, keys_from(begin), block.size(), balanced_depth, leaves);
        visit(t, block, leaves);
      }
    }
  }

  Planes<Key<Real>> keys_from(size_t row) {
    const size_t stride = inputs_.size() + right_keys_;
    return {&keys_[row * stride], stride};
  }

  /// Fails if a value is missing and there is no room for the second set of keys.
  bool read_keys(Range rows) {
    bool missing = false;
    for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
      const size_t count = std::min(kBlockRows, rows.size() - begin);
      const Planes<Key<Real>> block = keys_from(begin);
      reader_.read({rows.begin + begin, rows.begin + begin + count},
                   [&](size_t input, const InputBlock<Real>& column) {
                     Key<Real> entries[kBlockRows + 1], keys[kBlockRows];
                     missing |= to_keys(column.values, inputs_.is_categorical(input),
                                        column.entry_rows ? entries : keys);
                     if (column.entry_rows) column.spread(entries, count, keys);
                     for (size_t i = 0; i < count; ++i) block[i][input] = keys[i];
                   });
      if (missing && right_keys_ == 0) return false;
      for (size_t i = 0, width = right_keys_; i < count; ++i) {
        Key<Real>* keys = block[i];
        for (size_t k = 0; k < width; ++k) keys[width + k] = keys[k] - (keys[k] == 0);
      }
    }
    return true;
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
  Buffer<Key<Real>> keys_;  // [row][key]
  Buffer<double> totals_;
  size_t most_rows_;
  u32 right_keys_ = 0;
  PackedTree<Real> tree_;
};

}  // namespace

size_t per_tree_rows(const Ensemble& ensemble, const ModelInputs& inputs, const Table& table) {
  if (inputs.size() == 0) return 0;
  for (const Tree& tree : ensemble.trees) {
    if (tree.set_starts.size() == 1) continue;
    if ((inputs.largest_code + 128) * (tree.size() / 2) > kMostSetBits) return 0;
  }
  const size_t row_bytes = inputs.size() * (inputs.fit_float(table) ? 4 : 8);
  return kKeyBytes / row_bytes;
}

std::unique_ptr<Scorer> make_per_tree_scorer(const Ensemble& ensemble, const ModelInputs& inputs,
                                             const Table& table, size_t most_rows) {
  if (inputs.fit_float(table)) {
    return std::make_unique<PerTreeScorer<float>>(ensemble, inputs, table, most_rows);
  }
  return std::make_unique<PerTreeScorer<double>>(ensemble, inputs, table, most_rows);
}

}  // namespace bocage
