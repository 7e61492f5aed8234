"""Docstring text that forests and bagging share."""

from bocage.estimators.docs import documented_with

documented = documented_with(
    class_criterion="""\
criterion : {"gini", "entropy", "log_loss"}, default="gini"
    The impurity that splits reduce. The last two are the same.
max_features : int, float, "sqrt", "log2" or None, default="sqrt"
    The number or share of features that each node tries. It tries more if all are constant.
class_weight : dict, list of dict, "balanced" or "balanced_subsample", optional
    Multiplies the rows' weights. "balanced_subsample" balances each tree's own rows.""",
    number_criterion="""\
criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
    The impurity that splits reduce. With "absolute_error", each leaf gives its median.
max_features : int, float, "sqrt", "log2" or None, default=1.0
    The number or share of features that each node tries. It tries more if all are constant.""",
    quantile_forest="""\
quantile_forest : bool, default=False
    Keep the targets in each leaf, for `predict_quantiles`.""",
    tree_shape="""\
n_estimators : int, default=100
    The number of trees.
bootstrap : bool, default=True in a random forest, False in extra trees
    Draw each tree's rows with replacement. Otherwise every tree has them all.
max_depth : int, optional
    The greatest depth of a tree.
min_samples_split, min_samples_leaf : int or float, default=2 and 1
    The fewest distinct rows in a node that is split, and in a leaf. A float is a share of all.
min_weight_fraction_leaf : float, default=0
    The least share of a tree's weight in a leaf.
max_leaf_nodes : int, optional
    The most leaves in a tree. If given, the leaf with the best split is split first.
min_impurity_decrease : float, default=0
    The least that a split must take off the tree's weighted impurity.
ccp_alpha : float, default=0
    The cost of a leaf, in impurity, for minimal cost-complexity pruning.
monotonic_cst : list or dict of -1, 0 and 1, optional
    Features with which a single target, or the second of two classes, may only fall or rise.""",
    averaging="""\
max_samples : int or float, optional
    The number of rows drawn for each estimator, or their share. By default, as many as there are.
oob_score : bool or callable, default=False
    Predict each training row with the estimators that did not see it, and score that by accuracy,
    R² or a function of ``(y, predicted)``.
oob_importance : bool, default=False
    Compute `oob_importances_`.
warm_start : bool, default=False
    Keep the fitted estimators, and add more until there are `n_estimators`.
tree_method : {"auto", "exact", "hist"}, default="auto"
    Split between all distinct values, or between bins. "auto" is exact. "hist" is somewhat faster
    and needs less memory, but cannot see detail within a bin, as of a timestamp or an id.
max_bins : int, default=255
    The most bins of a feature, with `tree_method="hist"`.
{categorical_features}
{seed_and_threads}
verbose : int, default=0
    Above 0, show a progress bar.""",
    bagging="""\
estimator : scikit-learn estimator, optional
    What to fit on each bag. By default, bocage's own fully grown tree. Any other is handed to
    scikit-learn's bagging, with one process unless `n_jobs` is given, and has none of the methods
    and parameters that are about trees.
n_estimators : int, default=10
    The number of estimators.
bootstrap : bool, default=True
    Draw rows with replacement.
max_features : int or float, default=1.0
    The number or share of features drawn for each estimator.
bootstrap_features : bool, default=False
    Draw features with replacement.""",
)
