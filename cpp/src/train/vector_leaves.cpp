#include "train/vector_leaves.h"

#include "base/errors.h"
#include "base/random.h"
#include "stats/exact_sum.h"
#include "train/derivative_block.h"
#include "train/vector_sums.h"

namespace bocage {
namespace {

constexpr u64 kSketchStream = 4;

/// An output gains weight as its gradients shrink, until they are at this share of their first
/// spread. Without an end to that, a target with no noise would take the splits for ever.
constexpr double kLeastSpreadShare = 0.1;
constexpr double kLeastSpread = 1e-150;  // whose square is still a double

/// A leaf's size is judged on all classes together, so one of them may have almost no hessian
/// there. Its Newton step is then about observed / expected rows, where the logarithm of that would
/// do.
constexpr double kLongestLogOddsStep = 4;

/// Each output's mean of term(output, gradient) over the rows of all ranks.
template <class Term>
std::vector<double> mean_by_output(const Objective& objective, RawScores scores, size_t rows,
                                   size_t total_rows, Collective& ranks, const Term& term) {
  const size_t outputs = objective.outputs();
  std::vector<double> means = sum_rows(ranks, rows, outputs, [&](Range run, Planes<double> terms) {
    DerivativeBlock(objective).for_each(run, scores, [&](Range block, Planes<const double> planes) {
      for (size_t output = 0; output < outputs; ++output) {
        double* to = terms[output] + (block.begin - run.begin);
        for (size_t i = 0; i < block.size(); ++i) to[i] = term(output, planes[output][i]);
      }
    });
  });
  for (double& mean : means) mean /= double(total_rows);
  return means;
}

/// One output's Newton step for each leaf. Smoothing needs the steps of the nodes above it too.
std::vector<double> newton_steps(const Tree& tree, const VectorSums& sums, size_t output,
                                 std::span<const LeafContext> leaves, const Penalty& penalty,
                                 const Objective& objective) {
  std::vector<NodeSums> nodes(tree.size());
  for (size_t node = tree.size(); node-- > 0;) {
    const size_t child = tree.child[node];
    nodes[node] = tree.is_leaf(node) ? sums.of(child, output)
                                     : NodeSums{nodes[child].gradient + nodes[child + 1].gradient,
                                                nodes[child].hessian + nodes[child + 1].hessian};
    nodes[node].rows = tree.count[node];
  }

  Penalty unsmoothed = penalty;
  unsmoothed.path_smoothing = 0;
  std::vector<double> parent_steps(tree.size(), leaf_value(nodes[0], unsmoothed, {}));
  std::vector<double> steps(leaves.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    const size_t child = tree.child[node];
    const double extra_l2 = tree.is_leaf(node) ? leaves[child].extra_l2 : 0;
    const double step = leaf_value(nodes[node], penalty, {{}, parent_steps[node], extra_l2});
    if (tree.is_leaf(node)) {
      steps[child] = objective.safeguard(step, nodes[node].hessian);
    } else {
      parent_steps[child] = parent_steps[child + 1] = step;
    }
  }
  return steps;
}

}  // namespace

VectorLeaves::VectorLeaves(const BoostConfig& config, Objective& objective, const Targets& targets,
                           Collective& ranks)
    : config_(config),
      objective_(objective),
      targets_(targets),
      ranks_(ranks),
      total_rows_(place_rows(ranks, targets.rows).total_rows),
      has_log_odds_(objective.link() == Link::softmax || objective.link() == Link::logistic),
      sketch_(objective),
      pass_(sketch_, targets, ranks),
      spreads_(objective.outputs(), 1) {
  const auto& monotone = config.tree.monotone;
  if (std::any_of(monotone.begin(), monotone.end(), [](i8 sign) { return sign != 0; })) {
    reject("Vector leaves cannot keep monotone_constraints, since one split would have to suit ",
           "every output. Use multi_strategy='one_output_per_tree'.");
  }
  if (config.linear_leaves) {
    reject("A leaf is either linear or a vector. Turn linear_tree off, or use ",
           "multi_strategy='one_output_per_tree'.");
  }
}

Gradients& VectorLeaves::begin_round(RawScores scores, const Ensemble& model, size_t round) {
  // Log-odds all have one unit. Other outputs may each have their own.
  if (!has_log_odds_ && least_spreads_.empty() && !model.trees.empty()) {
    // Going back to the start makes a continued fit the same as an unbroken one.
    Ensemble treeless;
    treeless.base_scores = model.base_scores;
    Scores start(nullptr, nullptr, targets_, treeless);
    objective_.begin_round(start.planes(), 0);
    measure_least_spreads(start.planes());
  }
  objective_.begin_round(scores, round);
  if (!has_log_odds_) {
    if (least_spreads_.empty()) measure_least_spreads(scores);
    measure_spreads(scores);
  }
  return sketch(scores, round, 0);
}

void VectorLeaves::measure_least_spreads(RawScores scores) {
  const auto mean_of = [&](const auto& term) {
    return mean_by_output(objective_, scores, targets_.rows, total_rows_, ranks_, term);
  };
  const std::vector<double> means = mean_of([](size_t, double gradient) { return gradient; });
  least_spreads_ = mean_of([&](size_t output, double gradient) {
    return (gradient - means[output]) * (gradient - means[output]);
  });
  for (double& spread : least_spreads_) {
    spread = std::max(kLeastSpreadShare * std::sqrt(spread), kLeastSpread);
  }
}

void VectorLeaves::measure_spreads(RawScores scores) {
  spreads_ = mean_by_output(objective_, scores, targets_.rows, total_rows_, ranks_,
                            [](size_t, double gradient) { return gradient * gradient; });
  for (size_t output = 0; output < spreads_.size(); ++output) {
    spreads_[output] = std::max(std::sqrt(spreads_[output]), least_spreads_[output]);
  }
}

Gradients& VectorLeaves::sketch(RawScores scores, size_t round, size_t copy) {
  sketch_.draw(derive_key(config_.seed, kSketchStream, round, copy), spreads_);
  return pass_.run(scores, round);
}

void VectorLeaves::set_values(Tree& tree, std::span<const LeafContext> leaves, LeafRows rows,
                              const Round& round) const {
  const RawScores scores = round.scores[0].planes();
  VectorSums sums(leaves.size(), sketch_.largest(), total_rows_, ranks_);
  sums.add(objective_, scores, rows);

  Penalty penalty = config_.tree.penalty;
  if (penalty.max_step == 0) penalty.max_step = has_log_odds_ ? kLongestLogOddsStep : kInfinity;
  const double shrinkage = round.learning_rate / double(config_.trees_per_output);
  tree.width = u32(objective_.outputs());
  tree.values.resize(leaves.size() * tree.width);
  for (size_t output = 0; output < tree.width; ++output) {
    std::vector<double> steps = newton_steps(tree, sums, output, leaves, penalty, objective_);
    objective_.refit_leaves(output, scores, rows, steps);
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      tree.values[leaf * tree.width + output] =
          std::clamp(steps[leaf], -penalty.max_step, penalty.max_step) * shrinkage;
    }
  }
}

}  // namespace bocage
