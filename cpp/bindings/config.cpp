// The engine's settings as plain attribute structs. Python checks their ranges.
//
// A nested struct is returned by reference, so `config.tree.penalty.l2 = 1` works. A list is
// copied: assign a whole one.
#include "common.h"
#include "data/binning_config.h"
#include "train/boost_config.h"

namespace bocage {
namespace {

void bind_binning(py::module_& module) {
  py::class_<BinningConfig>(module, "BinningConfig")
      .def(py::init<>())
      .def_readwrite("max_bins", &BinningConfig::max_bins)
      .def_readwrite("min_bin_rows", &BinningConfig::min_bin_rows)
      .def_readwrite("sample_rows", &BinningConfig::sample_rows)
      .def_readwrite("seed", &BinningConfig::seed)
      .def_readwrite("max_bins_by_feature", &BinningConfig::max_bins_by_feature)
      .def_readwrite("forced_cuts", &BinningConfig::forced_cuts)
      .def_readwrite("missing_is_zero", &BinningConfig::missing_is_zero);
}

void bind_tree(py::module_& module) {
  py::enum_<Growth>(module, "Growth")
      .value("level_wise", Growth::level_wise)
      .value("leaf_wise", Growth::leaf_wise)
      .value("depth_first", Growth::depth_first);

  py::class_<Penalty>(module, "Penalty")
      .def(py::init<>())
      .def_readwrite("l1", &Penalty::l1)
      .def_readwrite("l2", &Penalty::l2)
      .def_readwrite("min_gain", &Penalty::min_gain)
      .def_readwrite("min_child_hessian", &Penalty::min_child_hessian)
      .def_readwrite("min_child_rows", &Penalty::min_child_rows)
      .def_readwrite("max_step", &Penalty::max_step)
      .def_readwrite("path_smoothing", &Penalty::path_smoothing);

  py::class_<CategoryConfig>(module, "CategoryConfig")
      .def(py::init<>())
      .def_readwrite("max_one_hot", &CategoryConfig::max_one_hot)
      .def_readwrite("max_set", &CategoryConfig::max_set)
      .def_readwrite("counts_absent", &CategoryConfig::counts_absent)
      .def_readwrite("smoothing", &CategoryConfig::smoothing)
      .def_readwrite("l2", &CategoryConfig::l2)
      .def_readwrite("min_group_rows", &CategoryConfig::min_group_rows);

  py::class_<TreeConfig>(module, "TreeConfig")
      .def(py::init<>())
      .def_readwrite("growth", &TreeConfig::growth)
      .def_readwrite("max_depth", &TreeConfig::max_depth)
      .def_readwrite("max_leaves", &TreeConfig::max_leaves)
      .def_readwrite("min_split_rows", &TreeConfig::min_split_rows)
      .def_readwrite("prune", &TreeConfig::prune)
      .def_readwrite("random_thresholds", &TreeConfig::random_thresholds)
      .def_readwrite("penalty", &TreeConfig::penalty)
      .def_readwrite("categories", &TreeConfig::categories)
      .def_readwrite("features_per_tree", &TreeConfig::features_per_tree)
      .def_readwrite("features_per_level", &TreeConfig::features_per_level)
      .def_readwrite("features_per_node", &TreeConfig::features_per_node)
      .def_readwrite("rounds_shares_down", &TreeConfig::rounds_shares_down)
      .def_readwrite("max_features", &TreeConfig::max_features)
      .def_readwrite("monotone", &TreeConfig::monotone)
      .def_readwrite("interaction_groups", &TreeConfig::interaction_groups)
      .def_readwrite("feature_weights", &TreeConfig::feature_weights)
      .def_readwrite("gain_factors", &TreeConfig::gain_factors)
      .def_readwrite("monotone_penalty", &TreeConfig::monotone_penalty);
}

void bind_sample(py::module_& module) {
  py::enum_<Sampling>(module, "Sampling")
      .value("uniform", Sampling::uniform)
      .value("goss", Sampling::goss)
      .value("minimal_variance", Sampling::minimal_variance);

  py::class_<SampleConfig>(module, "SampleConfig")
      .def(py::init<>())
      .def_readwrite("method", &SampleConfig::method)
      .def_readwrite("rate", &SampleConfig::rate)
      .def_readwrite("top_rate", &SampleConfig::top_rate)
      .def_readwrite("period", &SampleConfig::period)
      .def_readwrite("first_round", &SampleConfig::first_round)
      .def_readwrite("positive_rate", &SampleConfig::positive_rate)
      .def_readwrite("by_query", &SampleConfig::by_query);
}

void bind_dropout(py::module_& module) {
  using Normalization = DropoutConfig::Normalization;
  py::enum_<Normalization>(module, "Normalization")
      .value("lightgbm", Normalization::lightgbm)
      .value("tree", Normalization::tree)
      .value("forest", Normalization::forest);

  py::class_<DropoutConfig>(module, "DropoutConfig")
      .def(py::init<>())
      .def_readwrite("rate", &DropoutConfig::rate)
      .def_readwrite("skip", &DropoutConfig::skip)
      .def_readwrite("max_dropped", &DropoutConfig::max_dropped)
      .def_readwrite("at_least_one", &DropoutConfig::at_least_one)
      .def_readwrite("by_weight", &DropoutConfig::by_weight)
      .def_readwrite("by_tree", &DropoutConfig::by_tree)
      .def_readwrite("normalization", &DropoutConfig::normalization);
}

void bind_boost(py::module_& module) {
  py::enum_<StepKind>(module, "StepKind")
      .value("histogram_tree", StepKind::histogram_tree)
      .value("exact_tree", StepKind::exact_tree)
      .value("linear", StepKind::linear);

  py::enum_<Parallelism>(module, "Parallelism")
      .value("data", Parallelism::data)
      .value("feature", Parallelism::feature);

  py::class_<OwnSeeds>(module, "OwnSeeds")
      .def_readwrite("rows", &OwnSeeds::rows)
      .def_readwrite("features", &OwnSeeds::features)
      .def_readwrite("thresholds", &OwnSeeds::thresholds)
      .def_readwrite("dropout", &OwnSeeds::dropout);

  py::class_<BoostConfig>(module, "BoostConfig")
      .def(py::init<>())
      .def_readwrite("step", &BoostConfig::step)
      .def_readwrite("loss", &BoostConfig::loss)
      .def_readwrite("tree", &BoostConfig::tree)
      .def_readwrite("sample", &BoostConfig::sample)
      .def_readwrite("dropout", &BoostConfig::dropout)
      .def_readwrite("learning_rate", &BoostConfig::learning_rate)
      .def_readwrite("vector_leaves", &BoostConfig::vector_leaves)
      .def_readwrite("first_order", &BoostConfig::first_order)
      .def_readwrite("trees_per_output", &BoostConfig::trees_per_output)
      .def_readwrite("linear_leaves", &BoostConfig::linear_leaves)
      .def_readwrite("slope_l2", &BoostConfig::slope_l2)
      .def_readwrite("needs_splits", &BoostConfig::needs_splits)
      .def_readwrite("leaf_cost", &BoostConfig::leaf_cost)
      .def_readwrite("records_loss", &BoostConfig::records_loss)
      .def_readwrite("base_scores", &BoostConfig::base_scores)
      .def_readwrite("parallelism", &BoostConfig::parallelism)
      .def_readwrite("seed", &BoostConfig::seed)
      .def_readwrite("seeds", &BoostConfig::seeds)
      .def_readwrite("average", &BoostConfig::average)
      .def_readwrite("absent_is_missing", &BoostConfig::absent_is_missing);
}

}  // namespace

void bind_config(py::module_& module) {
  bind_binning(module);
  bind_tree(module);
  bind_sample(module);
  bind_dropout(module);
  bind_boost(module);
}

}  // namespace bocage
