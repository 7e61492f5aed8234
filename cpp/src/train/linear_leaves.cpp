#include "train/linear_leaves.h"

#include "objective/link.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 16384;

bool is_logarithmic(Link link) {
  using enum Link;
  return link == logistic || link == softmax || link == exp || link == softplus;
}

/// For each leaf, a power of two near the geometric mean of its residuals' sizes, which outliers
/// hardly move.
std::vector<double> typical_residuals(Residuals residual, std::span<const u32> leaf_of_row,
                                      size_t leaves, Collective& ranks) {
  const std::vector<i64> sums =
      count_rows(ranks, residual.rows, 2 * leaves, [&](Range rows, i64* sum) {
        for (size_t row = rows.begin; row < rows.end; ++row) {
          const i64 biased_exponent = std::bit_cast<i64>(std::abs(residual[row])) >> 52;
          sum[2 * leaf_of_row[row]] += biased_exponent;
          sum[2 * leaf_of_row[row] + 1] += biased_exponent > 0;
        }
      });
  std::vector<double> typical(leaves, kInfinity);
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    const i64 total = sums[2 * leaf], count = sums[2 * leaf + 1];
    if (count > 0) typical[leaf] = std::bit_cast<double>(total / count << 52);
  }
  return typical;
}

}  // namespace

void choose_terms(Tree& tree) {
  std::vector<i32> parent(tree.size(), -1), node_of_leaf(tree.values.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree.is_leaf(node)) {
      node_of_leaf[tree.child[node]] = i32(node);
    } else {
      parent[tree.child[node]] = parent[tree.child[node] + 1] = i32(node);
    }
  }
  std::vector<i32>& features = tree.term_features;
  features.clear();
  tree.term_starts = {0};
  for (const i32 leaf : node_of_leaf) {
    for (i32 node = parent[leaf]; node >= 0; node = parent[node]) {
      if (!(tree.flags[node] & kCategorical)) features.push_back(tree.feature[node]);
    }
    const auto first = features.begin() + tree.term_starts.back();
    std::sort(first, features.end());
    features.erase(std::unique(first, features.end()), features.end());
    tree.term_starts.push_back(u32(features.size()));
  }
}

void LinearLeafFitter::fit(Tree& tree, RowGradients gradients, std::span<const u32> leaf_of_row,
                           RawScores scores, double shrinkage) {
  if (const size_t output = tree.first_output; parts_.objective.refits_leaves()) {
    const Residuals residual{gradients.rows, targets_as_scores(output), scores[output]};
    gradients.hessians =
        secant_hessians(gradients.gradients, residual, leaf_of_row, tree.values.size());
  }
  const std::vector<NormalEquations> equations =
      sum_normal_equations(parts_.table, tree, gradients, leaf_of_row, columns_, parts_.row_ranks);
  tree.intercepts = tree.values;
  tree.slopes.assign(tree.term_features.size(), 0);
  for (size_t leaf = 0; leaf < equations.size(); ++leaf) {
    std::optional<LinearStep> step = solve(equations[leaf], parts_.slope_l2);
    if (!step) continue;
    restrain(*step, equations[leaf].hessian[0]);
    double intercept = step->mean * shrinkage;
    for (size_t term = 0; term < step->slopes.size(); ++term) {
      step->slopes[term] *= shrinkage;
      intercept -= step->slopes[term] * step->feature_means[term];
    }
    if (!std::isfinite(intercept)) continue;
    tree.intercepts[leaf] = intercept;
    std::ranges::copy(step->slopes, tree.slopes.begin() + tree.term_starts[leaf]);
  }
}

const double* LinearLeafFitter::targets_as_scores(size_t output) {
  const double* y = parts_.targets.column_for(output);
  if (parts_.objective.link() != Link::signed_square) return y;
  roots_.resize(parts_.targets.rows);
  std::transform(y, y + roots_.size(), roots_.begin(), signed_root);
  return roots_.data();
}

/// A loss without curvature has no Newton step. With gradient / residual in place of the hessian,
/// the step is one of iteratively reweighted least squares. Residuals count as no smaller than a
/// typical one, or the rows that happen to lie on the fit would hold it in place.
RowValues LinearLeafFitter::secant_hessians(RowValues gradients, Residuals residual,
                                            std::span<const u32> leaf_of_row, size_t leaves) {
  if (secants_.size() < residual.rows) secants_ = Buffer<float>(residual.rows);
  const auto typical = typical_residuals(residual, leaf_of_row, leaves, parts_.row_ranks);
  const double least = std::min(std::ranges::min(typical), 0x1p1000);
  parallel_blocks(residual.rows, kBlockRows, [&](Range rows, size_t) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const double distance = std::max(std::abs(residual[row]), typical[leaf_of_row[row]]);
      secants_[row] = float(std::abs(gradients.values[row]) * (least / distance));
    }
  });
  return {secants_.data(), gradients.unit / least, gradients.largest};
}

/// Where scores are logarithms, the hessians hold for only a few units of them, and rows in which
/// they have all but vanished can ask for any slope.
void LinearLeafFitter::restrain(LinearStep& step, double hessian) const {
  constexpr double kLongestSwing = 5;
  step.mean = parts_.objective.safeguard(step.mean, hessian);
  if (!is_logarithmic(parts_.objective.link()) || step.swing <= kLongestSwing) return;
  for (double& slope : step.slopes) slope *= kLongestSwing / step.swing;
}

void drop_flat_terms(Tree& tree) {
  size_t kept = 0, term = 0;
  for (size_t leaf = 0; leaf < tree.values.size(); ++leaf) {
    for (; term < tree.term_starts[leaf + 1]; ++term) {
      if (tree.slopes[term] == 0) continue;
      tree.slopes[kept] = tree.slopes[term];
      tree.term_features[kept++] = tree.term_features[term];
    }
    tree.term_starts[leaf + 1] = u32(kept);
  }
  tree.slopes.resize(kept);
  tree.term_features.resize(kept);
}

}  // namespace bocage
