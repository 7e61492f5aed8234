"""Constraints hold under every loss and both split finders."""

import numpy as np
import pandas as pd
import pytest
from boosting_data import as_classes, fingerprint, smooth_table

import bocage
from bocage.training.losses import LOSSES, task_of

GRID = np.linspace(-3, 3, 41)


def squared_error(y, raw):
    return raw - y, np.ones_like(raw)


def fit_with_loss(family, loss, **parameters):
    """A model of a wavy target that breaks the constraints unless they are enforced."""
    X, _ = smooth_table(rows=500)
    noise = np.random.default_rng(1).normal(0, 0.3, len(X))
    y = X[:, 0] - X[:, 1] + 2 * np.sin(3 * X[:, 0]) + 2 * np.sin(3 * X[:, 1]) * X[:, 2] + noise
    task = "regression" if callable(loss) else task_of(loss)
    kind = {"regression": "Regressor", "classification": "Classifier", "ranking": "Ranker"}[task]
    if task == "regression":
        y = np.exp(-y / 4 if loss == "cox" else y / 4)  # a high hazard is a short time
    else:
        y = as_classes(
            y, 3 if loss in ("softmax", "one_vs_rest", "rank_ndcg", "rank_pairwise") else 2
        )
    parameters["loss" if family == "GBDT" else "objective"] = loss
    model = getattr(bocage, family + kind)(n_estimators=12, learning_rate=0.4, **parameters)
    return model.fit(X, y, qid=np.arange(len(y)) // 10 if task == "ranking" else None), X


def steps_along(model, X, feature):
    """How each raw score changes from one grid point to the next, the other features held."""
    rows = np.repeat(X[:40], len(GRID), axis=0)
    rows[:, feature] = np.tile(GRID, 40)
    return np.diff(model.model_.predict(rows, "raw").reshape(40, len(GRID), -1), axis=1)


def features_on_paths(model):
    for tree in model.model_.ensemble.trees:
        paths = [(0, frozenset())]
        while paths:
            node, used = paths.pop()
            if tree.feature[node] < 0:
                yield used
            else:
                paths += [(tree.child[node] + side, used | {tree.feature[node]}) for side in (0, 1)]


SETUPS = [
    pytest.param(family, finder, loss, id=f"{family}-{finder}-{getattr(loss, '__name__', loss)}")
    for family, finder in [
        ("LGBM", None),
        *((family, finder) for family in ("XGB", "GBDT") for finder in ("hist", "exact")),
    ]
    for loss in [*LOSSES, squared_error]
    if family != "GBDT" or not str(loss).startswith("rank")
]


@pytest.mark.parametrize(("family", "finder", "loss"), SETUPS)
def test_constraints_hold(family, finder, loss):
    method = {"tree_method": finder} if finder else {}
    model, X = fit_with_loss(family, loss, monotone_constraints=[1, -1, 0, 0], **method)
    rising, falling = steps_along(model, X, 0), steps_along(model, X, 1)
    assert rising.min() >= 0 and rising.max() > 0
    assert falling.max() <= 0 and falling.min() < 0

    model, _ = fit_with_loss(family, loss, interaction_constraints=[[0, 3], [1, 2]], **method)
    paths = set(features_on_paths(model))
    assert all(used <= {0, 3} or used <= {1, 2} for used in paths)
    assert any(0 in used for used in paths) and any(1 in used for used in paths)


def test_without_constraints_the_same_data_breaks_them():
    model, X = fit_with_loss("XGB", "squared_error")
    assert steps_along(model, X, 0).min() < 0
    assert any({0, 1} <= used for used in features_on_paths(model))


@pytest.mark.parametrize(
    "parameters",
    [
        {"boosting_type": "dart", "skip_drop": 0, "drop_rate": 0.3},
        {"boosting_type": "goss"},
        {"subsample": 0.5, "data_sample_strategy": "minimal_variance"},
        {"path_smooth": 20, "reg_alpha": 0.1, "max_delta_step": 0.3},
        {"extra_trees": True},
        {"alpha": [0.1, 0.5, 0.9]},
    ],
    ids=lambda parameters: "-".join(map(str, parameters.values())),
)
def test_monotone_constraints_survive_sampling_and_regularisation(parameters):
    loss = "quantile" if "alpha" in parameters else "squared_error"
    model, X = fit_with_loss("LGBM", loss, monotone_constraints={0: 1}, **parameters)
    assert steps_along(model, X, 0).min() >= 0


def test_names_positions_and_text_mean_the_same():
    X, y = smooth_table()
    frame = pd.DataFrame(X, columns=list("abcd"))
    spellings = [
        ([1, -1, 0, 0], [[0, 2], [1]]),
        ({"a": 1, "b": -1}, [("a", "c"), {"b"}]),
        ({0: 1, "b": -1}, [["a", 2], np.array([1])]),
        ("(1,-1,0,0)", "[[0, 2], [1]]"),
        ("1,-1,0,0", "[0,2],[1]"),
    ]
    models = [
        bocage.XGBRegressor(
            n_estimators=5, monotone_constraints=monotone, interaction_constraints=interactions
        ).fit(frame, y)
        for monotone, interactions in spellings
    ]
    assert len(set(map(fingerprint, models))) == 1


def test_a_feature_in_no_group_is_still_learned():
    X, _ = smooth_table()
    frame, y = pd.DataFrame(X, columns=list("abcd")), np.sign(X[:, 1])
    model = bocage.LGBMRegressor(interaction_constraints=[["a"]]).fit(frame, y)
    assert model.score(frame, y) > 0.98


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"monotone_constraints": [1, 0]}, "2 entries, but X has 3"),
        ({"monotone_constraints": [2, 0, 0]}, "-1, 0 or 1; got 2"),
        ({"monotone_constraints": {"z": 1}}, "'z', which is not a column"),
        ({"monotone_constraints": {"town": 1}}, "'town' is categorical"),
        ({"monotone_constraints": "(1,"}, "cannot be read"),
        ({"interaction_constraints": [[0, 3]]}, "from 0 to 2"),
        ({"interaction_constraints": ["a", "b"]}, "list of lists"),
    ],
)
def test_bad_constraints_are_named(parameters, message):
    frame = pd.DataFrame({"a": [1.0, 2], "b": [3.0, 4], "town": ["bern", "oslo"]})
    with pytest.raises(ValueError, match=f"{next(iter(parameters))}.*{message}"):
        bocage.LGBMRegressor(**parameters).fit(frame, [0, 1])
