// Trains many kinds of model and prints a hash of each, and of its predictions. Builds by other
// compilers or for other processors must print the same lines; .ci/release-check compares them.
#include <iostream>

#include "base/random.h"
#include "forest/forest.h"
#include "predict/predictor.h"
#include "train/booster.h"

using namespace bocage;

namespace {

// Enough rows for the narrow gradient sums that large tables use.
constexpr size_t kRows = 20'000;
constexpr size_t kQueryRows = 20;
constexpr size_t kRounds = 4;
constexpr u32 kLevels = 30;
const std::vector<u32> kCategories = {0, 0, 0, 0, 0, kLevels};

enum Label { amount, two_classes, three_classes, kLabels };

/// Continuous, skewed, gappy, few-valued and categorical columns. No draw goes through libm.
struct Problem {
  Problem() {
    RandomStream random(1);
    for (size_t row = 0; row < kRows; ++row) {
      double u[8];
      for (double& draw : u) draw = random.uniform();
      const double flag = u[3] < 0.1, few = double(int(u[4] * 4)), level = int(u[5] * kLevels);
      cells.insert(cells.end(), {u[0], 1 / u[1], u[2] < 0.2 ? kMissing : u[2], flag, few, level});
      const double y = 0.1 + u[0] * u[1] + u[2] + flag + few / 4 + int(level) % 3 / 2.0 + u[6];
      labels[amount].push_back(y);
      labels[two_classes].push_back(y > 2.3);
      labels[three_classes].push_back((y > 2) + (y > 2.7));
      weights.push_back(0.5 + u[7]);
    }
    for (size_t row = 0; row <= kRows; row += kQueryRows) query_starts.push_back(i64(row));
    table = Table::of_rows(cells, kCategories.size());
  }

  Targets targets(Label label) const {
    Targets targets;
    targets.rows = kRows;
    targets.y = {labels[label].data(), kRows};
    if (label == amount) targets.weights = weights;
    return targets;
  }

  std::vector<double> cells, weights, labels[kLabels];
  std::vector<i64> query_starts;
  Table table;
};

template <class... Arrays>
u64 hash_of(u64 hash, const Arrays&... arrays) {
  const auto absorb = [&](std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) hash = derive_key(hash, byte);
  };
  (absorb(std::as_bytes(std::span(arrays))), ...);
  return hash;
}

void print(std::string_view name, const Ensemble& model, const Table& table) {
  u64 hash = hash_of(0, model.base_scores, model.coefficients);
  for (const Tree& tree : model.trees) {
    hash = hash_of(hash, tree.feature, tree.child, tree.threshold, tree.flags, tree.count,
                   tree.hessian, tree.gain, tree.categories, tree.values);
  }
  const Predictor predictor(model);
  std::vector<double> answers(table.rows * predictor.width(Answer::linked));
  predictor.predict(table, {{0, model.rounds()}, Answer::linked, {}}, answers.data());
  std::cout << std::hex << hash << ' ' << hash_of(0, answers) << ' ' << name << '\n';
}

void boost(std::string_view name, const Problem& problem, Label label,
           FunctionRef<void(BoostConfig&)> adjust) {
  BoostConfig config;
  config.tree.max_leaves = 31;
  config.tree.penalty.l2 = 1;
  adjust(config);
  Targets targets = problem.targets(label);
  if (config.loss.name.starts_with("rank")) targets.query_starts = problem.query_starts;
  const bool linear = config.step == StepKind::linear;
  Dataset data(problem.table, linear ? std::vector<u32>(kCategories.size()) : kCategories, {});
  Booster booster(data, targets, config, nullptr, solo());
  for (size_t round = 0; round < kRounds; ++round) booster.run_round();
  print(name, booster.model(), problem.table);
}

void print_losses(const Problem& problem) {
  const auto with_loss = [&](const char* loss, Label label) {
    boost(loss, problem, label, [&](BoostConfig& config) {
      config.loss.name = loss;
      if (config.loss.name == "softmax") config.loss.classes = 3;
    });
  };
  for (const char* loss : {"squared_error", "absolute_error", "huber", "pseudo_huber", "quantile",
                           "mape", "poisson", "gamma", "tweedie"}) {
    with_loss(loss, amount);
  }
  for (const char* loss : {"log_loss", "exponential", "rank_map"}) with_loss(loss, two_classes);
  for (const char* loss : {"softmax", "rank_ndcg", "rank_pairwise"}) with_loss(loss, three_classes);
}

void print_methods(const Problem& problem) {
  const auto with = [&](const char* name, FunctionRef<void(BoostConfig&)> adjust) {
    boost(name, problem, amount, adjust);
  };
  with("level-wise", [](BoostConfig& config) { config.tree.growth = Growth::level_wise; });
  with("exact", [](BoostConfig& config) { config.step = StepKind::exact_tree; });
  with("linear", [](BoostConfig& config) { config.step = StepKind::linear; });
  with("first-order", [](BoostConfig& config) { config.first_order = true; });
  with("DART", [](BoostConfig& config) { config.dropout.rate = 0.5; });
  with("monotone", [](BoostConfig& config) { config.tree.monotone = {1, 1, -1, 0, 0, 0}; });
  with("random thresholds", [](BoostConfig& config) { config.tree.random_thresholds = true; });
  with("column sampling", [](BoostConfig& config) { config.tree.features_per_node = 0.5; });
  with("row sampling", [](BoostConfig& config) { config.sample = {Sampling::uniform, 0.5}; });
  with("GOSS", [](BoostConfig& config) { config.sample = {Sampling::goss, 0.1}; });
  with("MVS", [](BoostConfig& config) { config.sample = {Sampling::minimal_variance, 0.3}; });
}

void print_forest(std::string_view name, const Problem& problem, forest::Impurity impurity,
                  Label label) {
  forest::ForestConfig config;
  config.impurity = impurity;
  if (label == three_classes) config.classes = {3};
  config.bag.draws = kRows;
  config.tree_features = kCategories.size();
  config.node_features = 3;
  Ensemble model;
  model.features = kCategories.size();
  model.base_scores.resize(config.outputs(1));
  model.average = true;
  const Targets targets = problem.targets(label);
  forest::Forest(problem.table, kCategories, targets, config).grow({0, kRounds}, model.trees);
  print(name, model, problem.table);
}

}  // namespace

int main() {
  const Problem problem;
  with_threads(2, [&] {
    print_losses(problem);
    print_methods(problem);
    print_forest("Gini forest", problem, forest::Impurity::gini, three_classes);
    print_forest("entropy forest", problem, forest::Impurity::entropy, three_classes);
    print_forest("squared-error forest", problem, forest::Impurity::squared_error, amount);
    print_forest("Poisson forest", problem, forest::Impurity::poisson, amount);
  });
}
