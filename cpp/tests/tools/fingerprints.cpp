// Trains many kinds of model, and hashes each one and its predictions.
//
//   fingerprints                     prints the hashes; .ci/release-check compares other builds'
//   fingerprints record FILE         writes them, as found with one thread
//   fingerprints check FILE THREADS  fails unless that many threads find the same
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "base/random.h"
#include "forest/forest.h"
#include "predict/predictor.h"
#include "train/booster.h"

using namespace bocage;

namespace {

constexpr size_t kQueryRows = 20;
constexpr u32 kLevels = 30;

enum Label { amount, two_classes, three_classes, times, kLabels };

struct Shape {
  size_t rows = 20'000;  // enough for the narrow gradient sums that large tables use
  size_t noise_columns = 0;
  size_t rounds = 4;
};

/// Continuous, skewed, gappy, few-valued and categorical columns. No draw goes through libm.
struct Problem : Shape {
  explicit Problem(Shape size) : Shape(size) {
    categories.resize(categories.size() + noise_columns);
    RandomStream random(1);
    for (size_t row = 0; row < rows; ++row) {
      double u[8];
      for (double& draw : u) draw = random.uniform();
      const double flag = u[3] < 0.1, few = double(int(u[4] * 4)), level = int(u[5] * kLevels);
      cells.insert(cells.end(), {u[0], 1 / u[1], u[2] < 0.2 ? kMissing : u[2], flag, few, level});
      for (size_t i = 0; i < noise_columns; ++i) cells.push_back(random.uniform());
      const double y = 0.1 + u[0] * u[1] + u[2] + flag + few / 4 + int(level) % 3 / 2.0 + u[6];
      labels[amount].push_back(y);
      labels[two_classes].push_back(y > 2.3);
      labels[three_classes].push_back((y > 2) + (y > 2.7));
      weights.push_back(0.5 + u[7]);
    }
    for (size_t row = 0; row <= rows; row += kQueryRows) query_starts.push_back(i64(row));
    labels[times] = labels[amount];
    for (size_t row = 0; row < rows; ++row) {
      labels[times].push_back(row % 3 == 0 ? labels[amount][row] : kInfinity);
    }
    table = Table::of_rows(cells, categories.size());
  }

  Targets targets(Label label) const {
    Targets targets;
    targets.rows = rows;
    targets.y = {labels[label].data(), rows};
    if (label == amount) targets.weights = weights;
    targets.are_times = label == times;
    targets.columns = targets.are_times ? 2 : 1;
    return targets;
  }

  std::vector<u32> categories = {0, 0, 0, 0, 0, kLevels};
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

std::ostringstream lines;

void print(std::string_view name, const Ensemble& model, const Table& table) {
  u64 hash = hash_of(0, model.base_scores, model.coefficients);
  for (const Tree& tree : model.trees) {
    if (tree.size() == 1) throw std::logic_error(std::string(name) + ": a tree has no split.");
    hash = hash_of(hash, tree.feature, tree.child, tree.threshold, tree.flags, tree.count,
                   tree.hessian, tree.gain, tree.categories, tree.values, tree.intercepts,
                   tree.slopes);
  }
  const Predictor predictor(model);
  std::vector<double> answers(table.rows * predictor.width(Answer::linked));
  predictor.predict(table, {{0, model.rounds()}, Answer::linked, {}}, answers.data());
  lines << std::hex << hash << ' ' << hash_of(0, answers) << ' ' << name << ", " << std::dec
        << table.rows << " rows\n";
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
  Dataset data(problem.table,
               linear ? std::vector<u32>(problem.categories.size()) : problem.categories, {});
  Booster booster(data, targets, config, nullptr, solo());
  for (size_t round = 0; round < problem.rounds; ++round) booster.run_round();
  print(name, booster.model(), problem.table);
}

void print_losses(const Problem& problem) {
  const auto with_loss = [&](const char* loss, Label label) {
    boost(loss, problem, label, [&](BoostConfig& config) {
      config.loss.name = loss;
      if (label == three_classes) config.loss.classes = 3;
      // From its own start, only one class would have gradients, and so nothing to split.
      if (config.loss.name == "hinge") config.base_scores = {0};
    });
  };
  for (const char* loss :
       {"squared_error", "absolute_error", "huber", "pseudo_huber", "quantile", "mape", "poisson",
        "gamma", "tweedie", "fair", "expectile", "squared_log_error"}) {
    with_loss(loss, amount);
  }
  for (const char* loss : {"log_loss", "exponential", "hinge", "rank_map"})
    with_loss(loss, two_classes);
  for (const char* loss : {"softmax", "one_vs_rest", "rank_ndcg", "rank_pairwise", "rank_xendcg"}) {
    with_loss(loss, three_classes);
  }
  for (const char* loss : {"cox", "aft"}) with_loss(loss, times);
}

void print_methods(const Problem& problem) {
  const auto with = [&](const char* name, FunctionRef<void(BoostConfig&)> adjust) {
    boost(name, problem, amount, adjust);
  };
  with("level-wise", [](BoostConfig& config) { config.tree.growth = Growth::level_wise; });
  with("exact", [](BoostConfig& config) { config.step = StepKind::exact_tree; });
  with("linear", [](BoostConfig& config) { config.step = StepKind::linear; });
  with("linear leaves", [](BoostConfig& config) { config.linear_leaves = true; });
  boost("vector leaves", problem, three_classes, [](BoostConfig& config) {
    config.loss.name = "softmax";
    config.loss.classes = 3;
    config.vector_leaves = true;
  });
  with("first-order", [](BoostConfig& config) { config.first_order = true; });
  with("DART", [](BoostConfig& config) { config.dropout.rate = 0.5; });
  with("monotone", [](BoostConfig& config) { config.tree.monotone = {1, 1, -1, 0, 0, 0}; });
  with("random thresholds", [](BoostConfig& config) { config.tree.random_thresholds = true; });
  with("column sampling", [](BoostConfig& config) { config.tree.features_per_node = 0.5; });
  with("row sampling", [](BoostConfig& config) { config.sample = {Sampling::uniform, 0.5}; });
  with("GOSS", [](BoostConfig& config) { config.sample = {Sampling::goss, 0.1}; });
  with("MVS", [](BoostConfig& config) { config.sample = {Sampling::minimal_variance, 0.3}; });
}

void print_forest(
    std::string_view name, const Problem& problem, forest::Impurity impurity, Label label,
    FunctionRef<void(forest::ForestConfig&)> adjust = [](forest::ForestConfig&) {}) {
  forest::ForestConfig config;
  config.impurity = impurity;
  if (label == three_classes) config.classes = {3};
  config.bag.draws = problem.rows;
  config.tree_features = problem.categories.size();
  config.node_features = 3;
  adjust(config);
  Ensemble model;
  model.features = problem.categories.size();
  model.base_scores.resize(config.outputs(1));
  model.average = true;
  const Targets targets = problem.targets(label);
  forest::Forest(problem.table, problem.categories, targets, config)
      .grow({0, problem.rounds}, model.trees);
  print(name, model, problem.table);
}

void print_forests(const Problem& problem) {
  using enum forest::Impurity;
  print_forest("Gini forest", problem, gini, three_classes);
  print_forest("entropy forest", problem, entropy, three_classes);
  print_forest("squared-error forest", problem, squared_error, amount);
  print_forest("Poisson forest", problem, poisson, amount);
  print_forest("extra trees", problem, gini, three_classes,
               [](auto& config) { config.tree.random_thresholds = true; });
  print_forest("binned forest", problem, squared_error, amount,
               [](auto& config) { config.max_bins = 255; });
}

/// Past 100,000 rows threads divide a histogram by rows, past 131,072 one thread has several
/// stripes, and past 250,000 the classes' trees are grown in turn.
void print_sizes() {
  for (const size_t rows : {30'000, 100'100, 131'100, 250'100}) {
    const Problem problem(Shape{.rows = rows, .noise_columns = 3, .rounds = 2});
    boost("leaf-wise", problem, amount, [](BoostConfig&) {});
    boost("level-wise softmax", problem, three_classes, [](BoostConfig& config) {
      config.loss.name = "softmax";
      config.loss.classes = 3;
      config.tree.growth = Growth::level_wise;
      config.sample = {Sampling::uniform, 0.8};
    });
    if (rows < 250'000) continue;
    boost("exact", problem, amount,
          [](BoostConfig& config) { config.step = StepKind::exact_tree; });
    const auto shallow = [](forest::ForestConfig& config) { config.tree.max_depth = 6; };
    print_forest("Gini forest", problem, forest::Impurity::gini, three_classes, shallow);
    print_forest("squared-error forest", problem, forest::Impurity::squared_error, amount, shallow);
  }
}

std::string fingerprints(int threads) {
  with_threads(threads, [] {
    const Problem problem(Shape{});
    print_losses(problem);
    print_methods(problem);
    print_forests(problem);
    print_sizes();
  });
  return lines.str();
}

/// Returns how many lines differ, and shows them.
size_t count_differences(std::istream& expected, std::istream& found) {
  for (size_t count = 0;;) {
    std::string wanted, line;
    std::getline(expected, wanted);
    std::getline(found, line);
    if (!expected && !found) return count;
    if (line == wanted) continue;
    std::cerr << "expected " << wanted << "\n   found " << line << '\n';
    ++count;
  }
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty()) return !(std::cout << fingerprints(2));
  if (arguments.size() == 2 && arguments[0] == "record") {
    return !(std::ofstream(arguments[1]) << fingerprints(1) << std::flush);
  }
  if (arguments.size() == 3 && arguments[0] == "check") {
    std::ifstream expected(arguments[1]);
    std::istringstream found(fingerprints(std::stoi(arguments[2])));
    return count_differences(expected, found) > 0;
  }
  std::cerr << "Usage: fingerprints [record FILE | check FILE THREADS]\n";
  return 2;
}
