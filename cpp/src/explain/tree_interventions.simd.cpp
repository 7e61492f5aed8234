#include "explain/tree_interventions.h"

#include <array>
#include <utility>

#include "explain/sides.h"

BOCAGE_SIMD_BEGIN

namespace {

using Words = Vector<i64>;
constexpr size_t kRows = kLanes<i64>;
constexpr size_t kMostBackgroundRows = kMostBackgroundWords * kWordBits;

/// With so few features on a path, many background rows stray on the same ones.
constexpr size_t kFewSlots = 10;

/// A bit for each background row.
using BackgroundSet = std::array<u64, kMostBackgroundWords>;

/// A split on the current path. Its sets and planes describe the child that is being visited.
struct Level {
  size_t node = 0;
  u32 player = 0;
  u32 earlier = 0;  // the level of the last split on this feature; 0, above the root, if none
  u32 slot = 0;
  size_t visited = 0;  // children entered so far
  BackgroundSet right = {};
  BackgroundSet astray = {};  // on this feature, here or earlier
  BackgroundSet live = {};    // with some row
  BackgroundSet marked = {};  // live, and astray for the first time

  size_t side() const { return visited - 1; }
};

/// A depth-first walk on a stack of its own, since a tree can be far deeper than the call stack.
class Walk {
 public:
  Walk(const InterventionTerm& term, const Intervention& shared, InterventionBlock& block)
      : term_(term),
        tree_(term.tree),
        shared_(shared),
        block_(block),
        rows_(block.rows),
        words_(divide_up(shared.background_rows, kWordBits)),
        path_(1) {}

  void run() {
    std::fill_n(astray(0), rows_, 0);
    std::fill_n(weight_rows(0), rows_, 0);
    for (size_t word = 0; word < words_; ++word) {
      const size_t bits = std::min(kWordBits, shared_.background_rows - word * kWordBits);
      std::fill_n(live(0, word), rows_, i64(~u64{0} >> (kWordBits - bits)));
    }
    enter(0);
    for (size_t steps = 1; path_.size() > 1; ++steps) {
      if (steps % 4096 == 0) check_interrupt();
      Level& level = path_.back();
      if (level.visited > 0) pass_up(level);
      if (level.visited == 2) {
        leave(level);
        continue;
      }
      const size_t child = tree_.child[level.node] + level.visited++;
      if (pass_down(level)) tree_.is_leaf(child) ? add_leaf(level, child) : enter(child);
    }
    std::fill_n(losses(0), rows_, 0.0);
  }

 private:
  size_t depth() const { return path_.size() - 1; }

  i64* plane(size_t level, size_t index) {
    return &block_.path[(level * (InterventionBlock::kLevelPlanes + words_) + index) * rows_];
  }

  i64* sides(size_t level) { return plane(level, 0); }

  /// All bits are set for a row that has strayed on the level's feature.
  i64* astray(size_t level) { return plane(level, 1); }

  /// m times the stride of the weights.
  i64* weight_rows(size_t level) { return plane(level, 2); }

  i64* live(size_t level, size_t word) {
    return plane(level, InterventionBlock::kLevelPlanes + word);
  }

  double* losses(size_t level) { return &block_.losses[level * rows_]; }

  template <class Visit>
  void for_each_member(const BackgroundSet& set, const Visit& visit) const {
    for (size_t word = 0; word < words_; ++word) {
      for (u64 bits = set[word]; bits != 0; bits &= bits - 1) {
        visit(word * kWordBits + std::countr_zero(bits));
      }
    }
  }

  /// A bit for each of `count` numbers, up to a word of them, that has one of `wanted`'s bits.
  static u64 nonzero_bits(const i64* numbers, size_t count, i64 wanted) {
    u64 bits = 0;
    for (size_t i = 0; i < count; i += kRows) {
      bits |= u64(lane_bits((load(numbers + i) & wanted) != 0)) << i;
    }
    return bits;
  }

  void enter(size_t node) {
    const u32 input = shared_.inputs.of_split(tree_, node), player = shared_.players[input];
    const u32 earlier = std::exchange(block_.last_levels[player], u32(path_.size()));
    path_.push_back({node, player, earlier, earlier ? path_[earlier].slot : slots_++});
    const auto in_set = block_.in_set.span();
    find_sides(tree_, node, {&block_.values[input * rows_], rows_}, in_set, sides(depth()));
    alignas(kVectorBytes) i64 found[kMostBackgroundRows];
    find_sides(tree_, node, {shared_.background[input], words_ * kWordBits}, in_set, found);
    for (size_t word = 0; word < words_; ++word) {
      path_.back().right[word] = nonzero_bits(found + word * kWordBits, kWordBits, 1);
    }
  }

  /// A slot is about to serve another feature, so its gains are handed over.
  void leave(const Level& level) {
    if (!level.earlier) {
      double *shares = &block_.shares[level.player * rows_], *gains = &block_.gains[--slots_];
      for (size_t i = 0, rows = rows_, stride = term_.slots; i < rows; ++i) {
        shares[i] += std::exchange(gains[i * stride], 0.0);
      }
    }
    block_.last_levels[level.player] = level.earlier;
    path_.pop_back();
  }

  /// Whether any pair is live at the level's current child.
  bool pass_down(Level& level) {
    const size_t here = depth(), rows = rows_;
    const i64 side = i64(level.side()), stride = i64(shared_.weights.stride);
    const i64 *row_sides = sides(here), *before = astray(level.earlier);
    const i64* weights_above = weight_rows(here - 1);
    i64 *now = astray(here), *weights = weight_rows(here);
    for (size_t i = 0; i < rows; i += kRows) {
      const Words misses = -(load(row_sides + i) ^ side), was_astray = load(before + i);
      store(now + i, misses | was_astray);
      store(weights + i, load(weights_above + i) + (misses & ~was_astray & stride));
    }
    u64 any_live = 0;
    for (size_t word = 0; word < words_; ++word) {
      const u64 was_astray = path_[level.earlier].astray[word];
      level.astray[word] = was_astray | (side ? ~level.right[word] : level.right[word]);
      const i64 background_astray = i64(level.astray[word]), *above = live(here - 1, word);
      i64* below = live(here, word);
      Words any{};
      for (size_t i = 0; i < rows; i += kRows) {
        const Words pairs = load(above + i) & ~(load(now + i) & background_astray);
        store(below + i, pairs);
        any |= pairs;
      }
      level.live[word] = 0;
      for (size_t lane = 0; lane < kRows; ++lane) level.live[word] |= u64(any[lane]);
      level.marked[word] = level.live[word] & level.astray[word] & ~was_astray;
      any_live |= level.live[word];
    }
    mark(level, 1);
    return any_live != 0;
  }

  /// A row pays the losses below to the feature on which it strays here, if that is new.
  void pass_up(const Level& level) {
    mark(level, -1);
    const size_t here = depth();
    const i64 *now = astray(here), *before = astray(level.earlier);
    double *below = losses(here), *above = losses(here - 1);
    double* shares = &block_.shares[level.player * rows_];
    for (size_t i = 0, rows = rows_; i < rows; i += kRows) {
      const Vector<double> loss = load(below + i);
      const Words is_new = load(now + i) & ~load(before + i);
      store(shares + i, load(shares + i) - Vector<double>(Words(loss) & is_new));
      store(above + i, load(above + i) + loss);
      store(below + i, Vector<double>{});
    }
  }

  /// Notes that background rows stray on the level's feature, or with a `step` of -1 forgets it.
  void mark(const Level& level, int step) {
    double* strayed = &block_.strayed[level.slot];
    const size_t stride = term_.slots;
    const u32 bit = level.slot < kFewSlots ? 1 << level.slot : 0;
    const double flag = step > 0;
    for_each_member(level.marked, [&](size_t row) {
      strayed[row * stride] = flag;
      background_[row].strays += step;
      background_[row].pattern ^= bit;
    });
  }

  /// Gives each background row the leaf's value, and returns those to visit. Of rows that stray on
  /// the same features, the first stands for all.
  BackgroundSet share_out(const Level& level, double value) {
    if (slots_ > kFewSlots) {
      std::fill_n(values_.begin(), words_ * kWordBits, value);
      return level.live;
    }
    BackgroundSet firsts = {};
    for_each_member(level.live, [&](size_t row) {
      const bool is_first = copies_[background_[row].pattern]++ == 0;
      firsts[row / kWordBits] |= u64(is_first) << row % kWordBits;
    });
    for_each_member(firsts, [&](size_t row) {
      values_[row] = value * std::exchange(copies_[background_[row].pattern], u16{0});
    });
    return firsts;
  }

  void add_leaf(const Level& level, size_t leaf) {
    const double value = term_.scale * tree_.leaf_values(leaf)[term_.column];
    if (value == 0) return;
    const BackgroundSet wanted = share_out(level, value);
    InterventionBlock::LiveWord* list = block_.live.data();
    size_t count = 0;
    for (size_t word = 0; word < words_; ++word) {
      const i64* pairs = live(depth(), word);
      for (size_t start = 0; wanted[word] != 0 && start < rows_; start += kWordBits) {
        const size_t run = std::min(kWordBits, rows_ - start);
        for (u64 rows = nonzero_bits(pairs + start, run, i64(wanted[word])); rows;
             rows &= rows - 1) {
          const size_t row = start + std::countr_zero(rows);
          list[count++] = {u64(pairs[row]) & wanted[word], u32(row), u32(word * kWordBits)};
        }
      }
    }
    while (count > 0) count = add_lowest_pairs({list, count});
  }

  /// Takes one pair from each word, and keeps the words that have more. A loop over each word's
  /// bits would end at a branch that no predictor could guess.
  size_t add_lowest_pairs(std::span<InterventionBlock::LiveWord> list) {
    const PairWeights::Entry* weights = shared_.weights.entries.data();
    const i64* rows_of_weights = weight_rows(depth());
    const double* all_strayed = block_.strayed.data();
    double *all_gains = block_.gains.data(), *loss = losses(depth());
    const size_t stride = term_.slots, slots = slots_;
    size_t kept = 0;
    for (const auto [bits, row, first] : list) {
      const size_t other = first + std::countr_zero(bits);
      const PairWeights::Entry weight = weights[rows_of_weights[row] + background_[other].strays];
      loss[row] += weight.loss * values_[other];
      const double gain = weight.gain * values_[other], *strayed = all_strayed + other * stride;
      double* gains = all_gains + row * stride;
      for (size_t slot = 0; slot < slots; slot += kLanes<double>) {
        store(gains + slot, load(gains + slot) + gain * load(strayed + slot));
      }
      const u64 rest = bits & (bits - 1);
      list[kept] = {rest, row, first};
      kept += rest != 0;
    }
    return kept;
  }

  struct BackgroundRow {
    i32 strays;   // k
    u32 pattern;  // a bit for each of the first slots
  };

  const InterventionTerm& term_;
  const Tree& tree_;
  const Intervention& shared_;
  InterventionBlock& block_;
  size_t rows_;
  size_t words_;
  u32 slots_ = 0;  // in use
  std::vector<Level> path_;
  std::array<BackgroundRow, kMostBackgroundRows> background_ = {};
  std::array<double, kMostBackgroundRows> values_;  // of the current leaf, by background row
  std::array<u16, 1 << kFewSlots> copies_ = {};     // by pattern, and 0 between leaves
};

}  // namespace

void add_intervention_shares(const InterventionTerm& term, const Intervention& shared,
                             InterventionBlock& block) {
  if (!term.tree.is_leaf(0)) Walk(term, shared, block).run();
}

BOCAGE_SIMD_END
