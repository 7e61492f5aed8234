#include "train/tree_step.h"

#include "base/random.h"
#include "grow/feature_choice.h"
#include "grow/grower.h"
#include "grow/monotone.h"
#include "grow/tree_builder.h"
#include "stats/leaf_sums.h"
#include "stats/weight_spread.h"
#include "train/linear_leaves.h"
#include "train/vector_leaves.h"

namespace bocage {
namespace {

constexpr u64 kTreeStream = 2;
constexpr size_t kBlockRows = 16384;

/// What fitting one tree needs for itself.
struct Workspace {
  std::unique_ptr<GradientFinder> finder;
  Buffer<u32> leaf_of_row;
  Gradients weighted{0, 0};  // times the sample's weights
  std::unique_ptr<LinearLeafFitter> linear;
};

/// For first-order trees, whose leaves take their values from their own rows alone.
void prune_by_cost(Tree& tree, std::vector<LeafContext>& leaves, double leaf_cost) {
  TreeBuilder builder(std::move(tree));
  builder.prune_by_cost(leaf_cost);
  tree = builder.finish();
  leaves.assign(tree.values.size(), {});
}

class TreeStep final : public Step {
 public:
  explicit TreeStep(TreeStepParts parts)
      : parts_(std::move(parts)),
        config_(parts_.config),
        sampler_(config_.sample, config_.seeds.rows.value_or(config_.seed), parts_.place,
                 {parts_.targets.y[0], parts_.targets.query_starts}, parts_.row_ranks),
        row_weights_(config_.first_order ? parts_.targets.rows : 0) {
    double heaviest = 0;
    for (const double weight : parts_.targets.weights) heaviest = std::max(heaviest, weight);
    global_max(parts_.row_ranks, {&heaviest, 1});
    if (heaviest == 0) heaviest = 1;
    weight_spread_ = spread_of(parts_.targets.weights, heaviest, parts_.row_ranks);
    row_weights_.unit = unit_for(heaviest);
    row_weights_.largest = float(heaviest / row_weights_.unit);
    for (size_t row = 0; row < row_weights_.values.size(); ++row) {
      row_weights_.values[row] = float(parts_.targets.weight(row) / row_weights_.unit);
    }
  }

  void advance(const Round& round, Ensemble& model) override {
    const size_t outputs = round.gradients.gradients.size(), copies = config_.trees_per_output;
    const size_t threads = thread_count();
    workspaces_.resize(std::max(threads, workspaces_.size()));
    std::vector<Tree> trees(outputs * copies);
    for (size_t copy = 0; copy < copies; ++copy) {
      if (parts_.vector_leaves != nullptr && copy > 0) {
        parts_.vector_leaves->sketch(round.scores[0].planes(), round.number, copy);
      }
      const RowSample sample = sampler_.draw(round.number, copy, round.gradients);
      const auto fit = [&](size_t output, size_t thread) {
        Workspace& workspace = workspaces_[thread];
        Tree& tree = trees[output * copies + copy] =
            fit_tree(round, sample, output, copy, workspace);
        if (copies > 1) return;
        if (tree.is_linear()) return workspace.linear->add_to(tree, round.scores[0].planes());
        round.scores[0].add(tree, tree.weight, workspace.leaf_of_row.span());
      };
      // A tree for each thread needs no barriers. A few left over get the whole team.
      const auto is_few = [&](size_t count) { return count < parts_.fewest_at_once; };
      const size_t left_over = outputs % threads;
      const size_t at_once = is_few(outputs) ? 0 : outputs - (is_few(left_over) ? left_over : 0);
      parallel_for(at_once, fit);
      for (size_t output = at_once; output < outputs; ++output) fit(output, 0);
    }
    // Trees that share an output were all fitted to the same scores, so those change only now.
    for (Scores& scores : round.scores.subspan(copies == 1 ? 1 : 0)) {
      for (const Tree& tree : trees) scores.add(tree, tree.weight);
    }
    model.trees.insert(model.trees.end(), std::move_iterator(trees.begin()),
                       std::move_iterator(trees.end()));
  }

 private:
  Tree fit_tree(const Round& round, RowSample sample, size_t output, size_t copy,
                Workspace& workspace) {
    const size_t rows = parts_.targets.rows;
    if (!workspace.finder) {
      workspace.finder = parts_.make_finder();
      workspace.leaf_of_row = Buffer<u32>(rows);
    }
    const auto key_from = [&](std::optional<u64> seed) {
      return derive_key(seed.value_or(config_.seed), kTreeStream, round.number, output, copy);
    };
    RowGradients for_leaves{rows,
                            parts_.place,
                            round.gradients.gradients[output].view(),
                            round.gradients.hessians[output].view(),
                            sample.sampled,
                            key_from({}),
                            weight_spread_};
    RowGradients for_splits = for_leaves;
    if (config_.first_order) for_splits.hessians = row_weights_.view();
    if (sample.weights != nullptr) {
      // Such a sample only stands in for the whole set, which sets the leaves at little cost.
      apply_weights(sample.weights, for_splits, workspace.weighted);
      for_leaves.sampled = {};
    }

    u64 key = key_from(config_.seeds.features);
    const std::vector<u8> features = draw_tree_features(config_.tree, parts_.splittable, key);
    if (config_.seeds.thresholds) key = derive_key(key, *config_.seeds.thresholds);
    const NodeSums root = workspace.finder->start(for_splits, features);
    std::vector<LeafContext> leaves;
    Tree tree =
        grow_tree(*workspace.finder, config_.tree, root, parts_.features, features, key, &leaves);
    if (config_.leaf_cost > 0) prune_by_cost(tree, leaves, config_.leaf_cost * root.hessian);
    tree.first_output = u32(output);
    tree.weight = round.tree_weight;
    workspace.finder->find_leaves(tree, workspace.leaf_of_row.span());
    if (parts_.vector_leaves != nullptr) {
      const LeafRows leaf_rows{workspace.leaf_of_row.span(), for_leaves.sampled};
      parts_.vector_leaves->set_values(tree, leaves, leaf_rows, round);
      return tree;
    }
    if (config_.needs_splits && tree.size() == 1) {
      tree.values[0] = 0;
      return tree;
    }
    set_leaf_values(tree, leaves, for_leaves, workspace.leaf_of_row.span(), round);
    // As in LightGBM, boosting starts with a round of constant leaves.
    if (config_.linear_leaves && (round.number > 0 || config_.average)) {
      make_leaves_linear(tree, for_leaves, round, workspace);
    }
    return tree;
  }

  void make_leaves_linear(Tree& tree, const RowGradients& gradients, const Round& round,
                          Workspace& workspace) const {
    Scores& scores = round.scores[0];
    if (!workspace.linear) {
      workspace.linear = std::make_unique<LinearLeafFitter>(LinearLeafParts{
          *scores.table(), parts_.targets, parts_.objective, parts_.row_ranks, config_.slope_l2});
    }
    choose_terms(tree);
    workspace.linear->fit(tree, gradients, workspace.leaf_of_row.span(), scores.planes(),
                          round.learning_rate / double(config_.trees_per_output));
    drop_flat_terms(tree);
  }

  void apply_weights(const float* weights, RowGradients& input, Gradients& weighted) const {
    if (weighted.gradients.empty()) weighted = Gradients(1, input.rows);
    const auto apply = [&](RowValues& from, ScaledFloats& to) {
      std::vector<double> maxima(thread_count());
      parallel_blocks(input.rows, kBlockRows, [&](Range rows, size_t thread) {
        const float most = multiply_floats(from.values, weights, rows, to.values.data());
        maxima[thread] = std::max<double>(maxima[thread], most);
      });
      double largest = *std::max_element(maxima.begin(), maxima.end());
      global_max(parts_.row_ranks, {&largest, 1});
      from = {to.values.data(), from.unit, largest > 0 ? std::max(float(largest), 0x1p-40f) : 0};
    };
    apply(input.gradients, weighted.gradients[0]);
    apply(input.hessians, weighted.hessians[0]);
  }

  /// The grower's values come from rounded gradients. These come from the gradients themselves.
  void set_leaf_values(Tree& tree, std::span<const LeafContext> leaves,
                       const RowGradients& gradients, std::span<const u32> leaf_of_row,
                       const Round& round) const {
    std::vector<NodeSums> sums =
        sum_leaves(gradients, leaf_of_row, leaves.size(), parts_.row_ranks);
    const Penalty& penalty = config_.tree.penalty;
    for (size_t node = 0; node < tree.size(); ++node) {
      if (!tree.is_leaf(node)) continue;
      const size_t leaf = tree.child[node];
      sums[leaf].rows = tree.count[node];
      LeafContext context = leaves[leaf];
      if (config_.first_order) context.bounds = {};  // they bound means of gradients, not steps
      tree.values[leaf] =
          parts_.objective.safeguard(leaf_value(sums[leaf], penalty, context), sums[leaf].hessian);
    }
    parts_.objective.refit_leaves(tree.first_output, round.scores[0].planes(),
                                  {leaf_of_row, gradients.sampled}, tree.values);
    enforce_monotone(tree, config_.tree);
    const double limit = penalty.max_step > 0 ? penalty.max_step : kInfinity;
    const double shrinkage = round.learning_rate / double(config_.trees_per_output);
    for (double& value : tree.values) value = std::clamp(value, -limit, limit) * shrinkage;
  }

  TreeStepParts parts_;
  const BoostConfig& config_;
  RowSampler sampler_;
  ScaledFloats row_weights_;  // in place of hessians, for first-order splits
  WeightSpread weight_spread_ = WeightSpread::even;
  std::vector<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Step> make_tree_step(TreeStepParts parts) {
  return std::make_unique<TreeStep>(std::move(parts));
}

}  // namespace bocage
