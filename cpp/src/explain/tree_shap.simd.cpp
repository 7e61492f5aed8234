#include "explain/tree_shap.h"

#include <utility>

#include "base/permute.h"
#include "explain/cover.h"
#include "explain/sides.h"

BOCAGE_SIMD_BEGIN

namespace {

using Reals = Vector<double>;
using Routes = Vector<i64>;
constexpr size_t kRows = kLanes<double>;

// A row's route at a split is its side, 0 or 1, or this if it left the path at an earlier split on
// the same feature.
constexpr i64 kAstray = 2;

/// A number for each route.
struct alignas(kVectorBytes) ByRoute {
  double numbers[4];

  Reals operator()(Routes routes) const { return permute<4>(numbers, routes); }
};

ByRoute by_route(size_t side, double taken, double missed, double astray) {
  return {{side == 0 ? taken : missed, side == 0 ? missed : taken, astray, 0}};
}

/// f(t) for a row that has taken every branch, whose shares multiply to `cover`.
double factor(double cover, double t) { return cover * (1 - t) + t; }

/// a(t) for such a row. For any other row it does not depend on the cover.
double slope_if_taken(double cover, double t) { return (1 - cover) / factor(cover, t); }

double slope_if_missed(double t) { return -1 / (1 - t); }

/// A split on the current path.
struct Level {
  size_t node;
  u32 feature;
  u32 earlier;   // the level, from 1, of the last split on this feature; 0 if none
  double cover;  // z for this feature, above this split
  std::array<double, 2> shares;
  double* products[2];  // of the children: [vector of rows][point]
  size_t visited = 0;   // children entered so far

  size_t side() const { return visited - 1; }

  double cover_below(size_t side) const { return cover * shares[side]; }
};

/// A depth-first walk on a stack of its own, since a tree can be far deeper than the call stack.
/// A node receives the product of f above it, and replaces it with the sum over its leaves.
class Walk {
 public:
  Walk(const ShapTerm& term, const ModelInputs& inputs, ShapBlock& block)
      : term_(term),
        tree_(term.tree),
        inputs_(inputs),
        block_(block),
        rows_(block.rows),
        points_(term.rule.size()),
        tables_(2 * points_ + 1) {}

  void run() {
    std::fill_n(products(1), points_ * rows_, term_.scale);
    enter(0, products(1));
    for (size_t steps = 1; !path_.empty(); ++steps) {
      if (steps % 4096 == 0) check_interrupt();
      Level& level = path_.back();
      if (level.visited == 2) {
        leave();
      } else if (const size_t child = tree_.child[level.node] + level.visited++;
                 !tree_.is_leaf(child)) {
        enter(child, level.products[level.side()]);
      }
    }
  }

 private:
  double* products(size_t slot) { return &block_.products[slot * points_ * rows_]; }

  i64* routes(size_t level) { return &block_.routes[(level - 1) * rows_]; }

  void enter(size_t node, double* product) {
    const u32 feature = inputs_.first[tree_.feature[node]];
    const u32 earlier = std::exchange(block_.last_levels[feature], u32(path_.size() + 1));
    const double cover = earlier ? path_[earlier - 1].cover_below(path_[earlier - 1].side()) : 1;
    if (!earlier) features_.push_back(feature);
    path_.push_back({node,
                     feature,
                     earlier,
                     cover,
                     branch_shares(tree_, node, term_.cover_by_count),
                     {products(path_.size() + 2), product}});
    find_routes(path_.back(), routes(path_.size()));
    pass_down(path_.back(), routes(path_.size()));
  }

  void leave() {
    const Level& level = path_.back();
    if (block_.pairs.empty()) {
      pass_up<false>(level, routes(path_.size()));
    } else {
      pass_up<true>(level, routes(path_.size()));
      for (const u32 other : features_) {
        if (other != level.feature) add_pair(level.feature, other);
      }
    }
    block_.last_levels[level.feature] = level.earlier;
    if (!level.earlier) features_.pop_back();
    path_.pop_back();
  }

  void find_routes(const Level& level, i64* found) {
    const double* values = &block_.values[inputs_.of_split(tree_, level.node) * rows_];
    const size_t rows = rows_;
    find_sides(tree_, level.node, {values, rows}, block_.in_set.span(), found);
    if (!level.earlier) return;
    const i64* before = routes(level.earlier);
    const i64 taken = i64(path_[level.earlier - 1].side());
    for (size_t i = 0; i < rows; i += kRows) {
      store(found + i, load(before + i) == taken ? load(found + i) : broadcast(kAstray));
    }
  }

  /// Each child's product is its parent's, with this feature's f exchanged for the new one.
  void pass_down(const Level& level, const i64* route) {
    ByRoute* ratios = tables_.data();
    const size_t points = points_, rows = rows_;
    for (size_t side = 0; side < 2; ++side) {
      const size_t child = tree_.child[level.node] + side;
      const double value = tree_.is_leaf(child) ? tree_.leaf_values(child)[term_.column] : 1;
      const double cover = level.cover_below(side);
      for (size_t q = 0; q < points; ++q) {
        const double t = term_.rule[q].at, scale = value / factor(level.cover, t);
        ratios[2 * q + side] = by_route(side, factor(cover, t) * scale, cover * (1 - t) * scale,
                                        level.shares[side] * value);
      }
    }
    double *left = level.products[0], *right = level.products[1];
    for (size_t i = 0; i < rows; i += kRows) {
      const Routes routes = load(route + i);
      for (size_t q = 0; q < points; ++q, left += kRows, right += kRows) {
        const Reals product = load(right);
        store(left, product * ratios[2 * q](routes));
        store(right, product * ratios[2 * q + 1](routes));
      }
    }
  }

  /// A branch credits its feature with the change that it makes to a. Along any path these changes
  /// add up to the a of the last split on that feature, which is the one that its leaf needs.
  template <bool KeepTerms>
  void pass_up(const Level& level, const i64* route) {
    ByRoute* changes = tables_.data();
    const size_t points = points_, rows = rows_;
    for (size_t q = 0; q < points; ++q) {
      const auto [t, weight] = term_.rule[q];
      const double before = slope_if_taken(level.cover, t);
      const double missed = weight * (slope_if_missed(t) - before);
      for (size_t side = 0; side < 2; ++side) {
        const double taken = weight * (slope_if_taken(level.cover_below(side), t) - before);
        changes[2 * q + side] = by_route(side, taken, missed, 0);
      }
    }
    const double* left = level.products[0];
    double *right = level.products[1], *terms = products(0);
    double* shares = &block_.shares[level.feature * rows];
    for (size_t i = 0, k = 0; i < rows; i += kRows) {
      const Routes routes = load(route + i);
      Reals share = load(shares + i);
      for (size_t q = 0; q < points; ++q, k += kRows) {
        const Reals left_sum = load(left + k), right_sum = load(right + k);
        const Reals term =
            left_sum * changes[2 * q](routes) + right_sum * changes[2 * q + 1](routes);
        share += term;
        store(right + k, left_sum + right_sum);
        if constexpr (KeepTerms) store(terms + k, term);
      }
      store(shares + i, share);
    }
  }

  /// Weighs the terms that pass_up kept by the a of a feature higher on the path.
  void add_pair(u32 feature, u32 other) {
    const u32 number = block_.last_levels[other];
    const Level& level = path_[number - 1];
    ByRoute* slopes = tables_.data();
    const size_t points = points_, rows = rows_;
    for (size_t q = 0; q < points; ++q) {
      const double t = term_.rule[q].at, missed = slope_if_missed(t);
      const double taken = slope_if_taken(level.cover_below(level.side()), t);
      slopes[q] = by_route(level.side(), taken, missed, missed);
    }
    const double* terms = products(0);
    const i64* route = routes(number);
    double* pairs = &block_.pairs[pair_index(feature, other) * rows];
    for (size_t i = 0; i < rows; i += kRows) {
      const Routes routes = load(route + i);
      Reals pair = load(pairs + i);
      for (size_t q = 0; q < points; ++q, terms += kRows) pair += load(terms) * slopes[q](routes);
      store(pairs + i, pair);
    }
  }

  const ShapTerm& term_;
  const Tree& tree_;
  const ModelInputs& inputs_;
  ShapBlock& block_;
  size_t rows_;
  size_t points_;
  std::vector<ByRoute> tables_;
  std::vector<Level> path_;
  std::vector<u32> features_;  // on the path, each once
};

}  // namespace

void add_tree_shares(const ShapTerm& term, const ModelInputs& inputs, ShapBlock& block) {
  if (!term.tree.is_leaf(0)) Walk(term, inputs, block).run();
}

BOCAGE_SIMD_END
