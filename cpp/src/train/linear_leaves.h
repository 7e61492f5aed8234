// Linear leaves (Shi, Li and Li 2019, "Gradient boosting with piece-wise linear regression trees"),
// as LightGBM has them: the tree is grown as usual, and each leaf then takes Newton's step among
// the linear functions of the numbers that its path splits.
#pragma once

#include "objective/objective.h"
#include "stats/normal_equations.h"
#include "stats/order_statistics.h"

namespace bocage {

/// Everything here must outlive the fitter.
struct LinearLeafParts {
  const Table& table;
  const Targets& targets;
  const Objective& objective;
  Collective& row_ranks;
  double slope_l2;
};

/// Gives each leaf a term for every feature that its path splits by a threshold.
void choose_terms(Tree& tree);

/// For one tree at a time.
class LinearLeafFitter {
 public:
  explicit LinearLeafFitter(const LinearLeafParts& parts) : parts_(parts) {}

  /// Sets the intercepts, and the slopes of the tree's terms, to `shrinkage` times the step. A leaf
  /// that has too few complete rows gets its constant, which must be final.
  void fit(Tree& tree, RowGradients gradients, std::span<const u32> leaf_of_row, RawScores scores,
           double shrinkage);

  /// Adds the tree that was last fitted to the training scores, from the values already gathered.
  void add_to(const Tree& tree, Planes<double> scores) const {
    columns_.add_to(tree, scores[tree.first_output]);
  }

 private:
  const double* targets_as_scores(size_t output);
  RowValues secant_hessians(RowValues gradients, Residuals residual,
                            std::span<const u32> leaf_of_row, size_t leaves);
  void restrain(LinearStep& step, double hessian) const;

  LinearLeafParts parts_;
  LeafColumns columns_;
  Buffer<float> secants_;
  std::vector<double> roots_;
};

/// Without such a term, the leaf also serves rows in which that feature is missing.
void drop_flat_terms(Tree& tree);

}  // namespace bocage
