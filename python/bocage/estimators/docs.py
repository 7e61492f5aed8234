"""Docstring text that the estimators share."""

from collections.abc import Callable

from bocage.support.docstrings import Documented, filled_from

_SHARED = {
    "X": """\
X : array, data frame, sparse matrix, dict or list of dicts
    The rows, with the features seen in ``fit``. A dict or a pandas Series is one row.""",
    "background": """\
background : like X, optional
    The rows to compare with, all of which are used. The values are then interventional: a
    feature that is left out takes the values that it has in these rows.""",
    "offset": """\
offset : float, or array of shape (rows,) or (rows, outputs), optional
    Added to the raw score. Required if ``fit`` was given ``offset``.""",
    "rounds": """\
rounds : int or (int, int), optional
    Use only the first ``rounds`` rounds, or those from ``first`` up to but not including
    ``stop``. A forest has one tree a round. The base score always counts.""",
    "takes_offset": "Parameters\n----------\n{X}\n{offset}",
    "takes_rounds": "Parameters\n----------\n{X}\n{rounds}",
    "takes_offset_and_rounds": "{takes_offset}\n{rounds}",
    "returns_predictions": """\
Returns
-------
ndarray of shape (rows,) or (rows, outputs)
    Numbers, or labels from ``classes_``.""",
    "returns_probabilities": """\
Returns
-------
ndarray of shape (rows, classes)
    In the order of ``classes_``. With several targets, a forest gives a list of such
    arrays, and a booster gives one column for each label.""",
    "returns_scores": """\
Returns
-------
ndarray of shape (rows,) or (rows, classes)
    With two classes, one score, which is positive where the second is the more likely.""",
    "parameters_and_attributes": "{parameters}\n\nAttributes\n----------\n{attributes}",
    "classes": "classes_ : ndarray\n    The labels, in the order of `predict_proba`'s columns.",
    "fit_summary": """\
Fit the model.

Ctrl-C leaves the rounds so far as a usable model. Any other failure leaves the estimator as
it was.""",
    "fit_parameters": """\
X : array, data frame, sparse matrix or Dataset
    The features. Text and categorical columns, and missing values, need no preparation.
y : array of shape (rows,) or (rows, targets)
    Numbers, labels or relevance grades. Leave it out with a Dataset.
sample_weight : array of shape (rows,), optional
    The weight of each row or, for a ranker, of each query. Rows of weight 0 are dropped.
X_val, y_val, sample_weight_val : optional
    Validation data, on which the metrics are computed after each round.
eval_set : list of (X, y), optional
    Several validation sets. The last one decides early stopping.
offset, offset_val : float, or array of shape (rows,) or (rows, outputs), optional
    Added to the raw score, such as the log of the exposure. `predict` then needs one too.
qid, qid_val : array of shape (rows,), optional
    For a ranker, each row's query, in any order.
groups : array of shape (rows,), optional
    Rows with the same value stay on one side of the split that `validation` makes.
callbacks : list, optional
    From `bocage.callbacks`, LightGBM or XGBoost, or your own.
init_model : estimator or path, optional
    A boosted model, ours or a peer's, to which `n_estimators` more rounds are added.
comm : mpi4py communicator, optional
    Train together with its other ranks, as `tree_learner` says.""",
    "save_model": """\
Write the model in the peer's format. `save` writes ours, which keeps everything.

Parameters
----------
fname : str or path
    The file to write.""",
    "load_model": """\
Replace the fitted model by one in the peer's format, and take over its objective.

Parameters
----------
fname : str or path
    A file written by `save_model`, or by the peer. XGB also takes the bytes of ``save_raw``.""",
    "categorical_features": """\
categorical_features : list of str or int, optional
    Further columns to treat as categories. Text and categorical columns always are.""",
    "constraints": """\
monotone_constraints : list or dict, optional
    1 where predictions may only rise with a feature, -1 where they may only fall, else 0.
    One entry for each feature, or a dict by column name or position.
interaction_constraints : list of lists, optional
    Groups of columns, by name or position. A path from root to leaf stays within one group.
    Columns in no group form a group together.""",
    "seed_and_threads": """\
random_state : int or numpy generator, optional
    Seeds every random choice. The default is a fixed seed.
n_jobs : int, optional
    Threads for fitting and predicting. By default, every core that this process may use.
    The model does not depend on it.""",
    "common_parameters": """\
{constraints}
early_stopping_rounds : int, optional
    Stop after this many rounds without improvement on the validation data, and cut the model
    back to its best round.
validation : float or scikit-learn splitter, optional
    Hold out this fraction of the training rows for validation, or the test rows of the
    splitter's last split.
time_limit : float, optional
    Start no round that would end more than this many seconds after `fit` began. There is
    always one round.
tree_learner : {"serial", "data", "feature"}, default="serial"
    How the ranks of `comm` share the work: each holds its own rows, or all rows.
{seed_and_threads}
verbose : int, default=0
    1 or more shows a progress bar.
**aliases
    The peer's rarer parameters, and its other names for these. The migration guide lists them.""",
    "attributes": "{boosted_attributes}",
    "boosted_attributes": """\
best_iteration_ : int
    The number of rounds in the model, which early stopping cuts back to the best.
best_score_ : dict
    Each metric at that round, by data set and metric.
evals_result_ : dict
    Each metric after each round, by data set and metric.
{column_attributes}""",
    "column_attributes": """\
feature_importances_ : ndarray of shape (features,)
    How much the model uses each feature.
n_features_in_ : int
    The number of columns seen during fit.
feature_names_in_ : ndarray of shape (features,)
    Their names, if they had any.""",
}


def documented_with(**sections: str) -> Callable[[Documented], Documented]:
    """A decorator that fills in a docstring from the shared sections and `sections`."""
    return filled_from(_SHARED | sections)


documented = documented_with()
