#include "explain/shap.h"

#include <map>
#include <numeric>

#include "base/errors.h"
#include "explain/cover.h"
#include "explain/tree_shap.h"
#include "predict/linear.h"

namespace bocage {
namespace {

constexpr size_t kMostRows = 128;
constexpr size_t kBlockNumbers = size_t{1} << 21;  // a block has fewer rows if it would hold more
constexpr size_t kMostPathNumbers = size_t{1} << 24;

void require_cover(const Ensemble& ensemble, size_t index) {
  const Tree& tree = ensemble.trees[index];
  for (size_t node = 1; node < tree.size(); ++node) {
    if (ensemble.cover_by_count ? tree.count[node] > 0 : tree.hessian[node] > 0) return;
  }
  if (tree.is_leaf(0)) return;
  reject("Tree ", index, " does not record how its training rows divided, which SHAP values need. ",
         "If the model was converted, fit it with a version of its library that keeps the cover.");
}

/// The work of one call, and where its results go.
class Explainer {
 public:
  Explainer(const Ensemble& ensemble, const Table& table, Range rounds, bool pairs, bool only_used,
            double* results)
      : ensemble_(ensemble),
        table_(table),
        inputs_(ensemble),
        with_pairs_(pairs),
        results_(results),
        terms_(ensemble.outputs()),
        width_(ensemble.features) {
    require_constant_leaves(ensemble);
    if (only_used) {
      const std::vector<u32> used = used_features(ensemble);
      width_ = used.size();
      column_of_.resize(ensemble.features);
      for (size_t column = 0; column < width_; ++column) column_of_[used[column]] = u32(column);
    }
    std::vector<u32> uses(inputs_.size());
    const Range trees = trees_of(ensemble, rounds);
    for (size_t t = trees.begin; t < trees.end; ++t) {
      check_interrupt();
      require_cover(ensemble, t);
      const Tree& tree = ensemble.trees[t];
      const auto rule = make_room(extent_of(tree, inputs_, uses));
      for (size_t column = 0; column < tree.width; ++column) {
        terms_[tree.first_output + column].push_back(
            {tree, column, tree_scale(ensemble, tree, rounds), ensemble.cover_by_count, rule});
      }
    }
  }

  void run() {
    const size_t row_numbers = 2 * inputs_.size() + pair_count() + product_planes_ + depth_ + 1;
    const size_t fitting = std::clamp<size_t>(
        std::min(kBlockNumbers / row_numbers, divide_up(table_.rows, thread_count())), 1,
        kMostRows);
    const size_t block_rows = round_up(fitting, kShapLanes);
    std::vector<ShapBlock> blocks(thread_count());
    parallel_blocks(table_.rows, block_rows, [&](Range rows, size_t thread) {
      if (blocks[thread].rows == 0) blocks[thread] = make_block(block_rows);
      add_trees(rows, blocks[thread]);
      if (ensemble_.coefficients.empty()) return;
      for (size_t row = rows.begin; row < rows.end; ++row) add_linear_terms(row);
    });
  }

 private:
  std::span<const QuadraturePoint> make_room(Extent extent) {
    const size_t points = divide_up(extent.features, 2);
    if (extent.depth * points > kMostPathNumbers) {
      reject("A tree is ", extent.depth, " levels deep with ", extent.features,
             " features on one path. SHAP values need their product to be at most ",
             2 * kMostPathNumbers, ". Fit with a max_depth.");
    }
    depth_ = std::max(depth_, extent.depth);
    product_planes_ = std::max(product_planes_, (extent.depth + 2) * points);
    if (!rules_.contains(points)) rules_[points] = gauss_legendre(points);
    return rules_[points];
  }

  size_t pair_count() const { return with_pairs_ ? pair_index(inputs_.size(), 0) : 0; }

  ShapBlock make_block(size_t rows) const {
    return {.rows = rows,
            .values = Buffer<double>(inputs_.size() * rows),
            .shares = Buffer<double>(inputs_.size() * rows),
            .pairs = Buffer<double>(pair_count() * rows),
            .products = Buffer<double>(product_planes_ * rows),
            .routes = Buffer<i64>(depth_ * rows),
            .last_levels = Buffer<u32>(inputs_.size()),
            .in_set = make_category_flags(inputs_)};
  }

  void add_trees(Range rows, ShapBlock& block) const {
    read_inputs(inputs_, table_, rows, {block.values.data(), block.rows});
    for (size_t output = 0; output < terms_.size(); ++output) {
      std::fill_n(block.shares.data(), block.shares.size(), 0.0);
      std::fill_n(block.pairs.data(), block.pairs.size(), 0.0);
      for (const ShapTerm& term : terms_[output]) {
        check_interrupt();
        add_tree_shares(term, inputs_, block);
      }
      for (size_t i = 0; i < rows.size(); ++i) write_row(block, i, rows.begin + i, output);
    }
  }

  void write_row(const ShapBlock& block, size_t i, size_t row, size_t output) const {
    for (size_t a = 0; a < inputs_.size(); ++a) {
      const size_t feature = inputs_.features[a];
      double own = block.shares[a * block.rows + i];
      for (size_t b = 0; with_pairs_ && b < inputs_.size(); ++b) {
        if (inputs_.features[b] == feature) continue;
        const double half = block.pairs[pair_index(a, b) * block.rows + i] / 2;
        result(row, feature, inputs_.features[b], output) += half;
        own -= half;
      }
      result(row, feature, feature, output) += own;
    }
  }

  void add_linear_terms(size_t row) const {
    const auto add = [&](size_t feature, double value) {
      for (size_t output = 0; output < terms_.size(); ++output) {
        const double coefficient = ensemble_.coefficients[output * ensemble_.features + feature];
        result(row, feature, feature, output) += linear_term(coefficient, value);
      }
    };
    if (table_.is_sparse()) {
      const Range entries = table_.sparse.entries(row);
      for (size_t k = entries.begin; k < entries.end; ++k) {
        add(table_.sparse.features[k], table_.sparse.values[k]);
      }
    } else {
      for (size_t f = 0; f < table_.features; ++f) add(f, table_.columns[f][row]);
    }
  }

  double& result(size_t row, size_t feature, size_t other, size_t output) const {
    const size_t place = row * width_ + (column_of_.empty() ? feature : column_of_[feature]);
    return results_[(with_pairs_ ? place * ensemble_.features + other : place) * terms_.size() +
                    output];
  }

  const Ensemble& ensemble_;
  const Table& table_;
  ModelInputs inputs_;
  bool with_pairs_;
  double* results_;
  std::vector<std::vector<ShapTerm>> terms_;  // for each output
  size_t width_;
  std::vector<u32> column_of_;  // by feature, or empty if each has its own
  std::map<size_t, std::vector<QuadraturePoint>> rules_;
  size_t depth_ = 0;
  size_t product_planes_ = 0;
};

}  // namespace

std::vector<double> expected_scores(const Ensemble& ensemble, Range rounds) {
  require_constant_leaves(ensemble);
  std::vector<double> scores = ensemble.base_scores, reach;
  const Range trees = trees_of(ensemble, rounds);
  for (size_t t = trees.begin; t < trees.end; ++t) {
    require_cover(ensemble, t);
    const Tree& tree = ensemble.trees[t];
    reach.assign(tree.size(), tree_scale(ensemble, tree, rounds));
    std::vector<double> means(tree.width);
    for (size_t node = 0; node < tree.size(); ++node) {
      if (tree.is_leaf(node)) {
        for (size_t k = 0; k < tree.width; ++k) means[k] += reach[node] * tree.leaf_values(node)[k];
        continue;
      }
      const auto shares = branch_shares(tree, node, ensemble.cover_by_count);
      for (const size_t side : {0, 1}) reach[tree.child[node] + side] = reach[node] * shares[side];
    }
    for (size_t k = 0; k < tree.width; ++k) scores[tree.first_output + k] += means[k];
  }
  return scores;
}

std::vector<u32> used_features(const Ensemble& ensemble) {
  std::vector<u32> used = ModelInputs(ensemble).features;
  used.erase(std::unique(used.begin(), used.end()), used.end());
  if (!ensemble.coefficients.empty()) {
    used.resize(ensemble.features);
    std::iota(used.begin(), used.end(), 0);
  }
  return used;
}

void shap_values(const Ensemble& ensemble, const Table& table, Range rounds, double* values,
                 bool only_used) {
  Explainer(ensemble, table, rounds, false, only_used, values).run();
}

void shap_interactions(const Ensemble& ensemble, const Table& table, Range rounds, double* values) {
  Explainer(ensemble, table, rounds, true, false, values).run();
}

}  // namespace bocage
