#include "forest/forest.h"

#include "base/limits.h"
#include "common.h"
#include "forest/out_of_bag.h"

namespace bocage {
namespace {

using namespace forest;

void check_bag(const BagConfig& bag, size_t rows) {
  if (rows == 0 || bag.draws == 0 || bag.draws > kMaxRows) {
    reject("A bag of ", bag.draws, " from ", rows, " rows cannot be drawn.");
  }
  if (!bag.odds.empty() && bag.odds.size() != rows) reject("A bag needs odds for every row.");
}

void check_problem(const Table& table, const Targets& targets, const ForestConfig& config) {
  check_bag(config.bag, table.rows);
  if (targets.rows != table.rows) reject("X has ", table.rows, " rows, but y has ", targets.rows);
  if (table.features == 0 || config.tree_features == 0) reject("A forest needs a feature.");
  const bool of_classes = config.impurity == Impurity::gini || config.impurity == Impurity::entropy;
  if (config.classes.size() != (of_classes ? targets.columns : 0) ||
      (config.balance_classes && !of_classes)) {
    reject("A classifier, and only a classifier, needs the classes of each target.");
  }
  const size_t outputs = config.outputs(targets.columns);
  if (outputs > kMaxOutputs) {
    reject("y has ", outputs, " classes or targets in all, past the limit of ", kMaxOutputs, ".");
  }
  for (size_t column = 0; column < config.classes.size(); ++column) {
    for (const double label : std::span(targets.y[column], targets.rows)) {
      if (!(label >= 0 && label < config.classes[column])) reject(label, " is not a class.");
    }
  }
  if (!config.tree.monotone.empty() && (config.tree.monotone.size() != table.features ||
                                        targets.columns > 1 || outputs != (of_classes ? 2 : 1))) {
    reject("Monotone constraints need a single target: a number, or one of two classes.");
  }
}

void check_trees(const Ensemble& ensemble, const Table& table, size_t outputs) {
  const auto fits = [&](const Tree& tree) { return tree.width == outputs; };
  if (ensemble.features != table.features ||
      !std::all_of(ensemble.trees.begin(), ensemble.trees.end(), fits)) {
    reject("These trees are not a forest of this data.");
  }
}

/// Holds the trees as they are finished, so that Python can collect them after an interruption.
class PyForest {
 public:
  PyForest(const PyTable& table, const std::vector<u32>& categories, const PyTargets& targets,
           const ForestConfig& config, int threads)
      : config_(config), targets_(targets), features_(table.features), threads_(threads) {
    check_problem(table, targets, config);
    if (categories.size() != table.features) reject("Every feature needs its count of levels.");
    run_engine(threads,
               [&] { forest_ = std::make_unique<Forest>(table, categories, targets_, config_); });
  }

  void grow(size_t first, size_t stop) {
    if (first > stop) reject("Trees ", first, " to ", stop, " are not a range.");
    run_engine(threads_, [&] { forest_->grow({first, stop}, trees_); });
  }

  std::shared_ptr<Ensemble> take_trees() {
    auto ensemble = std::make_shared<Ensemble>();
    ensemble->features = features_;
    ensemble->base_scores.resize(config_.outputs(targets_.columns));
    ensemble->average = true;
    ensemble->trees.swap(trees_);
    return ensemble;
  }

 private:
  ForestConfig config_;
  PyTargets targets_;
  size_t features_;
  int threads_;
  std::unique_ptr<Forest> forest_;
  std::vector<Tree> trees_;
};

Array<u32> bag_counts(const BagConfig& bag, size_t rows, size_t tree) {
  check_bag(bag, rows);
  std::vector<u32> counts;
  run_engine(1, [&] { counts = BagSampler(bag, rows).counts(tree); });
  return Array<u32>(py::ssize_t(rows), counts.data());
}

Array<double> out_of_bag_means(const Ensemble& ensemble, const PyTable& table, const BagConfig& bag,
                               int threads) {
  check_bag(bag, table.rows);
  check_trees(ensemble, table, ensemble.outputs());
  Array<double> means({table.rows, ensemble.outputs()});
  const std::span values(means.mutable_data(), size_t(means.size()));
  run_engine(threads, [&] { predict_out_of_bag(ensemble, table, bag, values); });
  return means;
}

Array<double> out_of_bag_importances(const Ensemble& ensemble, const PyTable& table,
                                     const PyTargets& targets, const ForestConfig& config,
                                     int threads) {
  check_problem(table, targets, config);
  check_trees(ensemble, table, config.outputs(targets.columns));
  std::vector<double> rises;
  run_engine(threads, [&] { rises = permutation_importances(ensemble, table, targets, config); });
  return Array<double>(py::ssize_t(rises.size()), rises.data());
}

void bind_forest_config(py::module_& module) {
  py::enum_<Impurity>(module, "Impurity")
      .value("gini", Impurity::gini)
      .value("entropy", Impurity::entropy)
      .value("squared_error", Impurity::squared_error)
      .value("poisson", Impurity::poisson)
      .value("absolute_error", Impurity::absolute_error);

  py::class_<BagConfig>(module, "BagConfig")
      .def(py::init<>())
      .def_readwrite("draws", &BagConfig::draws)
      .def_readwrite("with_replacement", &BagConfig::with_replacement)
      .def_readwrite("seed", &BagConfig::seed)
      .def(
          "set_odds",
          [](BagConfig& bag, const Array<double>& odds) {
            bag.odds.assign(odds.data(), odds.data() + odds.size());
          },
          "odds"_a)
      .def("counts", &bag_counts, "rows"_a, "tree"_a, "How often a tree draws each row.");

  py::class_<ForestConfig> forest(module, "ForestConfig");
  forest.def(py::init<>())
      .def_readwrite("impurity", &ForestConfig::impurity)
      .def_readwrite("classes", &ForestConfig::classes)
      .def_readwrite("balance_classes", &ForestConfig::balance_classes)
      .def_readwrite("bag", &ForestConfig::bag)
      .def_readwrite("tree_features", &ForestConfig::tree_features)
      .def_readwrite("tree_features_with_replacement",
                     &ForestConfig::tree_features_with_replacement)
      .def_readwrite("node_features", &ForestConfig::node_features)
      .def_readwrite("max_bins", &ForestConfig::max_bins)
      .def_readwrite("min_leaf_weight", &ForestConfig::min_leaf_weight)
      .def_readwrite("min_decrease", &ForestConfig::min_decrease)
      .def_readwrite("leaf_cost", &ForestConfig::leaf_cost)
      .def("features_of_tree", &features_of_tree, "features"_a, "tree"_a)
      .def_property(
          "min_leaf_rows",
          [](const ForestConfig& config) { return config.tree.penalty.min_child_rows; },
          [](ForestConfig& config, i64 rows) { config.tree.penalty.min_child_rows = rows; });
  const auto def_of_tree = [&]<class T>(const char* name, T TreeConfig::* field) {
    forest.def_property(
        name, [=](const ForestConfig& config) { return config.tree.*field; },
        [=](ForestConfig& config, const T& value) { config.tree.*field = value; });
  };
  def_of_tree("random_thresholds", &TreeConfig::random_thresholds);
  def_of_tree("max_depth", &TreeConfig::max_depth);
  def_of_tree("max_leaves", &TreeConfig::max_leaves);
  def_of_tree("min_split_rows", &TreeConfig::min_split_rows);
  def_of_tree("monotone", &TreeConfig::monotone);
}

}  // namespace

void bind_forest(py::module_& module) {
  bind_forest_config(module);
  py::class_<PyForest>(module, "Forest")
      .def(py::init<const PyTable&, const std::vector<u32>&, const PyTargets&, const ForestConfig&,
                    int>(),
           "table"_a, "categories"_a, "targets"_a, "config"_a, "threads"_a)
      .def("grow", &PyForest::grow, "first"_a, "stop"_a, "Grows the trees with these numbers.")
      .def("take_trees", &PyForest::take_trees, "Hands over the trees finished so far.");
  module.def("out_of_bag_means", &out_of_bag_means, "ensemble"_a, "table"_a, "bag"_a, "threads"_a);
  module.def("out_of_bag_importances", &out_of_bag_importances, "ensemble"_a, "table"_a,
             "targets"_a, "config"_a, "threads"_a);
}

}  // namespace bocage
