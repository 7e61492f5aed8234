// The model of every family.
#pragma once

#include "model/tree.h"

namespace bocage {

/// From raw scores to predictions.
enum class Link {
  identity,
  logistic,  // 1 / (1 + exp(-link_scale * score)), output by output
  softmax,
  exp,
  sorted,         // ascending across the outputs, so that quantiles never cross
  signed_square,  // score * |score|, for a model that was fitted to square roots
  softplus,       // ln(1 + exp(score))
  step,           // 1 for a score above 0, and otherwise 0
  gaps,           // each output after the first is the one before plus the softplus of its score
};

/// A row's raw score starts at its base score plus its offset, if any. Then come the linear terms
/// and each tree in order, all in double precision. With `average`, the trees' sum is divided by
/// the number of rounds before it is added.
struct Ensemble {
  size_t features = 0;
  std::vector<double> base_scores;  // one for each output
  std::vector<Tree> trees;
  size_t trees_per_round = 1;
  std::vector<double> coefficients;  // of a linear model: [output][feature]; missing counts as 0
  bool average = false;
  Link link = Link::identity;
  double link_scale = 1;
  bool absent_is_missing = false;  // XGBoost's reading of sparse input, for converted models
  bool cover_by_count = false;     // SHAP weighs branches by `count`, and not by `hessian`

  size_t outputs() const { return base_scores.size(); }

  size_t rounds() const { return trees.size() / trees_per_round; }

  bool has_linear_leaves() const { return std::ranges::any_of(trees, &Tree::is_linear); }
};

}  // namespace bocage
