#include "explain/linear_interventions.h"

namespace bocage {
namespace {

constexpr size_t kPartRows = 256;

/// The features that some trees read, so that a row of a wide table is copied without the others.
class Slots {
 public:
  Slots(const Ensemble& ensemble, std::span<const Tree> trees)
      : absent_(absent_value(ensemble)), slots_(ensemble.features, kUnused) {
    for (const Tree& tree : trees) {
      for (const i32 feature : tree.feature) add(feature);
      for (const i32 feature : tree.term_features) add(feature);
    }
  }

  size_t size() const { return features_.size(); }

  u32 of(i32 feature) const { return slots_[feature]; }

  void read(const Table& table, size_t row, double* cells) const {
    for (const i32 feature : features_) *cells++ = value_at(table, row, feature, absent_);
  }

 private:
  static constexpr u32 kUnused = ~u32{0};

  void add(i32 feature) {
    if (feature == kLeaf || slots_[feature] != kUnused) return;
    slots_[feature] = u32(features_.size());
    features_.push_back(feature);
  }

  double absent_;
  std::vector<u32> slots_;
  std::vector<i32> features_;
};

/// One thread's walk through every leaf that some mix of two rows reaches.
class PairWalk {
 public:
  /// Where a tree's values go: that of player p is at first[p * stride].
  struct Shares {
    double* first;
    size_t stride;
    double scale;
  };

  PairWalk(const Slots& slots, std::span<const u32> players, const PairWeights& weights)
      : slots_(slots), players_(players), weights_(weights), sources_(players.size(), kOpen) {}

  void run(const Tree& tree, const double* row, const double* other, Shares shares) {
    cells_[kRow] = row;
    cells_[kOther] = other;
    shares_ = shares;
    add_leaf(tree, descend(tree, 0));
    while (!forks_.empty()) {
      const Fork fork = forks_.back();
      forks_.pop_back();
      release(fork.taken);
      take(fork.player, kOther);
      add_leaf(tree, descend(tree, fork.node));
    }
    release(0);
  }

 private:
  enum Source : u8 { kRow, kOther, kOpen };

  /// The way that the background row goes, at a split where the two rows part.
  struct Fork {
    size_t node;
    size_t taken;
    u32 player;
  };

  double cell(Source source, i32 feature) const { return cells_[source][slots_.of(feature)]; }

  void take(u32 player, Source source) {
    sources_[player] = source;
    from_row_ += source == kRow;
    taken_.push_back(player);
  }

  /// Opens all but the first `kept` of the players that were taken.
  void release(size_t kept) {
    for (; taken_.size() > kept; taken_.pop_back()) {
      from_row_ -= sources_[taken_.back()] == kRow;
      sources_[taken_.back()] = kOpen;
    }
  }

  /// The row of `values` that is reached by following the explained row wherever there is a choice.
  size_t descend(const Tree& tree, size_t node) {
    while (!tree.is_leaf(node)) {
      const i32 feature = tree.feature[node];
      const u32 player = players_[feature];
      const auto child = [&](Source source) {
        return size_t(tree.child[node] + !tree.goes_left(node, cell(source, feature)));
      };
      const Source source = sources_[player];
      const size_t next = child(source == kOpen ? kRow : source);
      if (source == kOpen && child(kOther) != next) {
        forks_.push_back({child(kOther), taken_.size(), player});
        take(player, kRow);
      }
      node = next;
    }
    return size_t(tree.child[node]);
  }

  /// Shares out a game that is worth `worth` if every player so far comes from its source.
  void credit(double worth) {
    const PairWeights::Entry weight =
        weights_.entries[(taken_.size() - from_row_) * weights_.stride + from_row_];
    const double amounts[] = {shares_.scale * worth * weight.gain,
                              -shares_.scale * worth * weight.loss};
    for (const u32 player : taken_) {
      shares_.first[player * shares_.stride] += amounts[sources_[player]];
    }
  }

  /// The players that this takes are released at the next fork.
  void add_leaf(const Tree& tree, size_t leaf) {
    const Range terms = tree.terms(leaf);
    const auto amount = [&](size_t term, Source source) {
      return tree.slopes[term] * cell(source, tree.term_features[term]);
    };
    credit(tree.values[leaf]);
    for (size_t term = terms.begin; term < terms.end; ++term) {
      const u32 player = players_[tree.term_features[term]];
      const auto can_serve = [&](Source source) {
        const bool is_allowed = sources_[player] == kOpen || sources_[player] == source;
        return is_allowed && std::isfinite(amount(term, source));
      };
      const bool row = can_serve(kRow), other = can_serve(kOther);
      if (!row && !other) return;
      if (row != other && sources_[player] == kOpen) take(player, row ? kRow : kOther);
    }
    double value = tree.intercepts[leaf];
    for (size_t term = terms.begin; term < terms.end; ++term) {
      const u32 player = players_[tree.term_features[term]];
      value += amount(term, sources_[player] == kRow ? kRow : kOther);
      if (sources_[player] != kOpen) continue;
      take(player, kRow);
      credit(amount(term, kRow) - amount(term, kOther));
      release(taken_.size() - 1);
    }
    credit(value - tree.values[leaf]);
  }

  const Slots& slots_;
  std::span<const u32> players_;
  const PairWeights& weights_;
  const double* cells_[2] = {};  // by source
  Shares shares_ = {};
  std::vector<Source> sources_;  // of each player
  std::vector<u32> taken_;       // the players that are not open, in order
  size_t from_row_ = 0;
  std::vector<Fork> forks_;
};

}  // namespace

void add_linear_leaf_shares(const Ensemble& ensemble, const Table& table, const Table& background,
                            std::span<const u32> players, Range rounds, const PairWeights& weights,
                            double* values) {
  const Range range = trees_of(ensemble, rounds);
  const auto trees = std::span(ensemble.trees).subspan(range.begin, range.size());
  const Slots slots(ensemble, trees);
  const size_t width = slots.size(), outputs = ensemble.outputs();
  std::vector<double> part(kPartRows * width);
  for (size_t begin = 0; begin < background.rows; begin += kPartRows) {
    const size_t others = std::min(kPartRows, background.rows - begin);
    for (size_t i = 0; i < others; ++i) slots.read(background, begin + i, part.data() + i * width);
    parallel_for(table.rows, [&](size_t row, size_t) {
      PairWalk walk(slots, players, weights);
      std::vector<double> cells(width);
      slots.read(table, row, cells.data());
      for (const Tree& tree : trees) {
        if (!tree.is_linear()) continue;
        check_interrupt();
        const PairWalk::Shares shares{
            values + row * ensemble.features * outputs + tree.first_output, outputs,
            tree_scale(ensemble, tree, rounds) / double(background.rows)};
        for (size_t i = 0; i < others; ++i) {
          walk.run(tree, cells.data(), part.data() + i * width, shares);
        }
      }
    });
  }
}

}  // namespace bocage
