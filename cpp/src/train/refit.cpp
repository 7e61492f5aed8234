#include "train/refit.h"

#include "base/errors.h"
#include "model/editing.h"
#include "predict/predictor.h"
#include "split/gain.h"
#include "stats/leaf_sums.h"
#include "train/gradient_pass.h"
#include "train/linear_leaves.h"
#include "train/scores.h"

namespace bocage {
namespace {

void blend(std::span<double> old, std::span<const double> fresh, double decay) {
  for (size_t i = 0; i < old.size(); ++i) old[i] = decay * old[i] + (1 - decay) * fresh[i];
}

/// `sums` is by output of the tree, and then by leaf.
void renew_statistics(Tree& tree, std::span<const std::vector<NodeSums>> sums,
                      const Penalty& penalty) {
  std::vector<double> hessians(tree.size()), gains(tree.size());
  std::vector<NodeSums> of_node(tree.size());
  const auto saved = [&](NodeSums node) {
    const bool counts = node.hessian > 0 && node.hessian >= penalty.min_child_hessian;
    return counts ? free_gain(node, penalty.l1, penalty.l2) : 0;
  };
  for (const std::vector<NodeSums>& of_leaf : sums) {
    for (size_t node = tree.size(); node-- > 0;) {
      if (tree.is_leaf(node)) {
        of_node[node] = of_leaf[tree.child[node]];
      } else {
        const NodeSums left = of_node[tree.child[node]], right = of_node[tree.child[node] + 1];
        of_node[node] = {left.gradient + right.gradient, left.hessian + right.hessian,
                         left.rows + right.rows};
        gains[node] += saved(left) + saved(right) - saved(of_node[node]);
      }
      hessians[node] += of_node[node].hessian;
    }
  }
  tree.gain_unit =
      unit_for(std::abs(std::ranges::max(gains, {}, [](double g) { return std::abs(g); })));
  for (size_t node = 0; node < tree.size(); ++node) {
    tree.count[node] = u32(of_node[node].rows);
    tree.hessian[node] = float(hessians[node]);
    tree.gain[node] = float(gains[node] / tree.gain_unit);
  }
}

class Refitter {
 public:
  Refitter(const Ensemble& model, const Table& table, const Targets& targets,
           const BoostConfig& boosting, const RefitConfig& config)
      : model_(model),
        table_(table),
        targets_(targets),
        penalty_(boosting.tree.penalty),
        config_(config),
        objective_(make_objective(boosting.loss, targets, solo())),
        linear_({table, targets, *objective_, solo(), boosting.slope_l2}) {
    if (objective_->outputs() != model.outputs() || objective_->link() != model.link ||
        objective_->link_scale() != model.link_scale) {
      reject("The model to refit does not match this loss in its outputs or its link.");
    }
  }

  Ensemble run() {
    Ensemble result = first_rounds(model_, 0);
    if (config_.refits_base) std::ranges::fill(result.base_scores, 0);
    Scores scores(&table_, nullptr, targets_, result);
    GradientPass gradient_pass(*objective_, targets_, solo());
    const Predictor predictor(model_);
    const size_t rows = table_.rows, per_round = model_.trees_per_round;
    Buffer<i32> nodes(rows * per_round);
    Buffer<u32> leaves(rows * per_round);
    const auto leaves_of = [&](size_t k) { return leaves.span().subspan(k * rows, rows); };

    for (size_t round = 0; round < model_.rounds(); ++round) {
      const Gradients& gradients = gradient_pass.run(scores.planes(), round);
      predictor.find_leaves(table_, {round, round + 1}, nodes.data());
      const size_t first = round * per_round;
      for (size_t k = 0; k < per_round; ++k) {
        Tree& tree = result.trees.emplace_back(model_.trees[first + k]);
        for (size_t row = 0; row < rows; ++row) {
          leaves[k * rows + row] = tree.child[nodes[row * per_round + k]];
        }
        refit_tree(tree, config_.rates[first + k], gradients, scores.planes(), leaves_of(k));
      }
      for (size_t k = 0; k < per_round; ++k) {
        scores.add(result.trees[first + k], result.trees[first + k].weight, leaves_of(k));
      }
      if (round == 0 && config_.refits_base) add_decayed_base(result, scores.planes());
    }
    return result;
  }

 private:
  void refit_tree(Tree& tree, double rate, const Gradients& gradients, RawScores scores,
                  std::span<const u32> leaf_of_row) {
    const size_t rows = table_.rows, leaves = tree.values.size() / tree.width;
    const auto gradients_of = [&](size_t output) {
      return RowGradients{rows,
                          {0, rows},
                          gradients.gradients[output].view(),
                          gradients.hessians[output].view(),
                          {}};
    };
    std::vector<i64> counts(leaves);
    for (const u32 leaf : leaf_of_row) ++counts[leaf];

    Tree fresh = tree;
    std::vector<std::vector<NodeSums>> sums(tree.width);
    for (size_t k = 0; k < tree.width; ++k) {
      const size_t output = tree.first_output + k;
      sums[k] = sum_leaves(gradients_of(output), leaf_of_row, leaves, solo());
      std::vector<double> steps;
      for (size_t leaf = 0; leaf < leaves; ++leaf) {
        sums[k][leaf].rows = counts[leaf];
        steps.push_back(newton_step(sums[k][leaf]));
      }
      objective_->refit_leaves(output, scores, {leaf_of_row, {}}, steps);
      const double limit = penalty_.max_step > 0 ? penalty_.max_step : kInfinity;
      for (size_t leaf = 0; leaf < leaves; ++leaf) {
        fresh.values[leaf * tree.width + k] = std::clamp(steps[leaf], -limit, limit) * rate;
      }
    }
    if (tree.is_linear()) {
      linear_.fit(fresh, gradients_of(tree.first_output), leaf_of_row, scores, rate);
    }
    blend(tree.values, fresh.values, config_.decay);
    blend(tree.intercepts, fresh.intercepts, config_.decay);
    blend(tree.slopes, fresh.slopes, config_.decay);
    if (config_.renews_statistics) renew_statistics(tree, sums, penalty_);
  }

  double newton_step(NodeSums sums) const {
    if (sums.rows == 0) return 0;
    if (config_.renews_statistics && sums.hessian < penalty_.min_child_hessian) return 0;
    const Penalty shrinking{.l1 = penalty_.l1, .l2 = penalty_.l2};
    return objective_->safeguard(leaf_value(sums, shrinking, {}), sums.hessian);
  }

  void add_decayed_base(Ensemble& result, Planes<double> scores) const {
    for (size_t output = 0; output < result.outputs(); ++output) {
      const double base = result.base_scores[output] = config_.decay * model_.base_scores[output];
      for (size_t row = 0; row < table_.rows; ++row) scores[output][row] += base;
    }
  }

  const Ensemble& model_;
  const Table& table_;
  const Targets& targets_;
  const Penalty& penalty_;
  const RefitConfig& config_;
  std::unique_ptr<Objective> objective_;
  LinearLeafFitter linear_;
};

}  // namespace

Ensemble refit(const Ensemble& model, const Dataset& data, const Targets& targets,
               const BoostConfig& boosting, const RefitConfig& config) {
  const Table* table = data.table();
  if (table == nullptr) reject("This Dataset holds only bins. To refit, pass the table itself.");
  if (model.average || model.trees.empty()) reject("Only boosted trees can be refitted.");
  if (table->features != model.features || table->rows != targets.rows ||
      config.rates.size() != model.trees.size()) {
    reject("A refit needs the model's features, a target for each row, and a rate for each tree.");
  }
  return Refitter(model, *table, targets, boosting, config).run();
}

}  // namespace bocage
