"""The other names that LightGBM documents for its parameters."""

_OTHER_NAMES = {
    "boosting_type": "boosting boost",
    "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds "
    "nrounds num_boost_round max_iter",
    "learning_rate": "eta shrinkage_rate",
    "num_leaves": "num_leaf max_leaves max_leaf max_leaf_nodes",
    "min_split_gain": "min_gain_to_split",
    "min_child_weight": "min_sum_hessian_in_leaf min_sum_hessian_per_leaf min_sum_hessian "
    "min_hessian",
    "min_child_samples": "min_data_in_leaf min_data_per_leaf min_data min_samples_leaf",
    "reg_alpha": "lambda_l1 l1_regularization",
    "reg_lambda": "lambda_l2 lambda l2_regularization",
    "max_delta_step": "max_tree_output max_leaf_output",
    "extra_trees": "extra_tree",
    "linear_tree": "linear_trees",
    "subsample": "bagging_fraction sub_row bagging",
    "subsample_freq": "bagging_freq",
    "pos_bagging_fraction": "pos_sub_row pos_subsample pos_bagging",
    "neg_bagging_fraction": "neg_sub_row neg_subsample neg_bagging",
    "colsample_bytree": "feature_fraction sub_feature",
    "feature_fraction_bynode": "colsample_bynode sub_feature_bynode",
    "feature_contri": "feature_contrib fc fp feature_penalty",
    "drop_rate": "rate_drop",
    "max_bin": "max_bins",
    "subsample_for_bin": "bin_construct_sample_cnt",
    "categorical_feature": "cat_feature categorical_column cat_column categorical_features",
    "monotone_constraints": "mc monotone_constraint monotonic_cst",
    "monotone_constraints_method": "monotone_constraining_method mc_method",
    "monotone_penalty": "monotone_splits_penalty ms_penalty mc_penalty",
    "forcedsplits_filename": "fs forced_splits_filename forced_splits_file forced_splits",
    "objective": "objective_type app application loss",
    "num_class": "num_classes",
    "is_unbalance": "unbalance unbalanced_sets",
    "metric": "metrics metric_types",
    "eval_at": "ndcg_eval_at ndcg_at map_eval_at map_at",
    "metric_freq": "output_freq",
    "is_provide_training_metric": "training_metric is_training_metric train_metric",
    "early_stopping_rounds": "early_stopping_round early_stopping n_iter_no_change",
    "random_state": "seed random_seed",
    "bagging_seed": "bagging_fraction_seed",
    "data_random_seed": "data_seed",
    "n_jobs": "num_threads num_thread nthread nthreads",
    "verbose": "verbosity",
    "tree_learner": "tree tree_type tree_learner_type",
    "num_machines": "num_machine",
    "machines": "workers nodes",
    "task": "task_type",
    "device_type": "device",
    "histogram_pool_size": "hist_pool_size",
    "enable_bundle": "is_enable_bundle bundle",
    "is_enable_sparse": "is_sparse enable_sparse sparse",
    "two_round": "two_round_loading use_two_round_loading",
    "pre_partition": "is_pre_partition",
}

ALIASES = {alias: name for name, others in _OTHER_NAMES.items() for alias in others.split()}

#: LightGBM's main name for each parameter that its estimators call otherwise.
OWN_NAMES = {
    name: _OTHER_NAMES[name].split()[0]
    for name in (
        *("boosting_type", "n_estimators", "min_split_gain", "min_child_weight"),
        *("min_child_samples", "reg_alpha", "reg_lambda", "subsample", "subsample_freq"),
        *("colsample_bytree", "subsample_for_bin", "early_stopping_rounds", "random_state"),
        *("n_jobs", "verbose"),
    )
}
