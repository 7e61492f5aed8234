"""Converted LightGBM models predict as LightGBM does."""

import numpy as np
import pandas as pd
import pytest
from exchange_data import CITIES, ROWS, answers, assert_close, frame, numbers, probes, target
from scipy import sparse

import bocage

lightgbm = pytest.importorskip("lightgbm")
SMALL = {"n_estimators": 8, "num_leaves": 12, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}


def regressor(**parameters):
    return lightgbm.LGBMRegressor(**SMALL | parameters)


def assert_converts(theirs, X, **options):
    ours = bocage.convert(theirs, **options)
    X = probes(ours, X)
    assert_close(answers(ours, X), answers(theirs, X), tolerance=1e-12)
    return ours


@pytest.mark.parametrize(
    ("objective", "kind"),
    [
        *[(name, "real") for name in ("l2", "l1", "huber", "fair", "quantile", "mape")],
        *[(name, "positive") for name in ("poisson", "gamma", "tweedie")],
        ("cross_entropy", "share"),
        ("binary", "binary"),
        ("multiclass", "classes"),
        ("multiclassova", "classes"),
    ],
)
def test_every_objective_as_object_booster_and_file(objective, kind, tmp_path):
    X, signal = frame()
    estimator = lightgbm.LGBMClassifier if kind in ("binary", "classes") else lightgbm.LGBMRegressor
    theirs = estimator(objective=objective, sigmoid=1.5, **SMALL).fit(X, target(signal, kind))
    ours = assert_converts(theirs, X)
    assert type(ours).__name__ == estimator.__name__
    theirs.booster_.save_model(tmp_path / "model.txt")
    for source in (theirs.booster_, tmp_path / "model.txt"):
        np.testing.assert_array_equal(answers(bocage.convert(source), X), answers(ours, X))


@pytest.mark.parametrize(
    "parameters",
    [
        {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"objective": lambda y, score: (score - y, np.ones_like(y))},
    ],
)
@pytest.mark.parametrize("missing", [True, False])
def test_boosting_types_and_missing_rules(parameters, missing):
    X, y = numbers(missing)
    theirs = regressor(**parameters).fit(X, y)
    ours = assert_converts(theirs, X)
    assert_close(ours.predict(sparse.csr_matrix(X)), theirs.predict(sparse.csr_matrix(X)))


def test_values_near_zero_and_infinite_values():
    X, y = numbers()
    theirs = regressor().fit(X, y)
    edge = float(np.float32(1e-35))
    sizes = np.array([1e-40, edge, np.nextafter(edge, 1), 1e305, np.inf])
    odd = np.random.default_rng(0).choice([*sizes, *-sizes], X.shape)
    assert_close(bocage.convert(theirs).predict(odd), theirs.predict(odd), tolerance=1e-12)


def test_ranker_labels_and_early_stopping_are_kept():
    X, signal = numbers()
    ranker = lightgbm.LGBMRanker(**SMALL).fit(X, target(signal, "classes"), group=[20] * 30)
    assert isinstance(assert_converts(ranker, X), bocage.LGBMRanker)
    labels = np.array(["yes", "no"])[target(signal, "binary")]
    theirs = lightgbm.LGBMClassifier(**SMALL).fit(X, labels)
    np.testing.assert_array_equal(bocage.convert(theirs).predict(X), theirs.predict(X))
    stopped = lightgbm.train(
        {"verbose": -1, "num_threads": 1},
        lightgbm.Dataset(X, signal),
        valid_sets=[lightgbm.Dataset(X, -signal)],
        callbacks=[lightgbm.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    assert assert_converts(stopped, X).best_iteration_ == 1 < stopped.num_trees()


def test_a_model_of_one_leaf():
    X, y = numbers()
    theirs = regressor(min_child_samples=ROWS).fit(X, y)
    np.testing.assert_allclose(bocage.convert(theirs).predict(X), theirs.predict(X))


def test_categories_match_by_value_and_unseen_ones_are_missing():
    X, y = frame()
    theirs = regressor().fit(X, y)
    X["city"] = pd.Categorical(X["city"].astype(object).replace("oslo", "cairo"))
    ours = assert_converts(theirs, X)
    np.testing.assert_array_equal(ours.predict(X[X.columns[::-1]]), ours.predict(X))


def test_integer_codes_in_an_array():
    X, y = numbers()
    X[:, 2] = (X[:, 2] + 2) * 13
    theirs = regressor().fit(X, y + X[:, 2] % 3, categorical_feature=[2])
    X[::3, 2] = np.resize([-1, np.nan, 500, 13.5, 26], ROWS // 3)
    assert_converts(theirs, X)


def test_an_ordered_category_is_found_by_its_range():
    X, y = frame()
    X["city"] = X["city"].cat.as_ordered()
    assert_converts(regressor().fit(X, y), X)
    assert_converts(regressor(zero_as_missing=True).fit(X, y), X)


def test_an_ordered_category_that_could_be_either_column_must_be_named():
    X, y = frame()
    X = pd.DataFrame({"twin": np.arange(ROWS) % 7.0, "the city": X["city"].cat.as_ordered()})
    theirs = regressor().fit(X, y)
    with pytest.raises(ValueError, match="categories="):
        bocage.convert(theirs)
    assert_converts(theirs, X, categories={"the city": CITIES})
    with pytest.raises(ValueError, match="town"):
        bocage.convert(theirs, categories={"town": CITIES})


def test_importances_match():
    theirs = regressor().fit(*frame())
    ours, booster = bocage.convert(theirs), theirs.booster_
    np.testing.assert_array_equal(ours.importances("count"), booster.feature_importance("split"))
    np.testing.assert_allclose(ours.importances("gain"), booster.feature_importance("gain"), 1e-5)


def test_an_unknown_objective_is_named(tmp_path):
    text = regressor().fit(*numbers()).booster_.model_to_string()
    (tmp_path / "model.txt").write_text(text.replace("objective=regression", "objective=novel"))
    with pytest.raises(ValueError, match="objective 'novel'"):
        bocage.convert(tmp_path / "model.txt")


@pytest.mark.parametrize(
    "damage",
    [
        *[lambda text, share=share: text[: int(share * len(text))] for share in (0.02, 0.5, 0.9)],
        lambda text: text[:-5],
        lambda text: text[: text.index("\nparameters:")],
        lambda text: text[: text.index("pandas_categorical") + 5],
        lambda text: text.replace("Tree=3", "Tre=3"),
        lambda text: text.replace("leaf_value=", "leaf_value=1 ", 1),
        lambda text: text.replace("threshold=", "threshold=x", 1),
        lambda text: text.replace("left_child=", "left_child=9", 1),
        lambda text: text.replace("split_feature=", "split_feature=9", 1),
        lambda text: text.replace("num_tree_per_iteration=1", "num_tree_per_iteration=0"),
        lambda text: text.replace("max_feature_idx", "max"),
    ],
)
def test_a_damaged_file_is_reported(damage, tmp_path):
    text = regressor().fit(*frame()).booster_.model_to_string()
    (tmp_path / "model.txt").write_text(damage(text), encoding="utf-8")
    with pytest.raises(ValueError, match=r"model\.txt.* not a valid LightGBM model"):
        bocage.convert(tmp_path / "model.txt")


def as_before_2019(text, version):
    """A file as 2.1 wrote it, or with no `version` as 2.0 did."""
    dropped = ("leaf_weight", "internal_weight", "is_linear", "version", "tree_sizes")
    lines = text[: text.index("end of trees")].split("\n")
    lines = [line for line in lines if not line.startswith(dropped)]
    lines[1:1] = [f"version={version}"] if version else []
    ending = text[text.index("\npandas_categorical") :]
    old = "\n".join([*lines, "feature importances:", "leaf_value=12", ending])
    return old.replace("objective=cross_entropy", "objective=xentropy")


@pytest.mark.parametrize("version", ["v2", None])
@pytest.mark.parametrize("objective", ["regression", "cross_entropy"])
def test_files_from_before_2019(objective, version, tmp_path):
    X, signal = frame()
    theirs = regressor(objective=objective).fit(X, target(signal, "share"))
    path, text = tmp_path / "model.txt", as_before_2019(theirs.booster_.model_to_string(), version)
    path.write_text(text, encoding="utf-8")
    assert_close(bocage.convert(path).predict(X), lightgbm.Booster(model_file=path).predict(X))
    path.write_text(text[: text.index("Tree=3")], encoding="utf-8")
    with pytest.raises(ValueError, match="cut short"):
        bocage.convert(path)


def test_an_old_forest_whose_leaves_hold_predictions_is_refused(tmp_path):
    X, signal = numbers()
    forest = regressor(boosting_type="rf", subsample=0.5, subsample_freq=1)
    text = forest.fit(X, target(signal, "share")).booster_.model_to_string()
    text = as_before_2019(text, "v2").replace("objective=regression", "objective=binary sigmoid:1")
    (tmp_path / "model.txt").write_text(text)
    with pytest.raises(ValueError, match=r"random forest of LightGBM 2\.1"):
        bocage.convert(tmp_path / "model.txt")


@pytest.mark.parametrize("objective", ["binary", "cross_entropy"])
@pytest.mark.parametrize("name", ["LGBMRegressor", "LGBMClassifier"])
def test_a_file_with_the_logistic_link_suits_either_estimator(name, objective, tmp_path):
    X, signal = numbers()
    theirs = getattr(lightgbm, name)(objective=objective, n_estimators=5, n_jobs=1, verbose=-1)
    theirs.fit(X, target(signal, "binary")).booster_.save_model(tmp_path / "model.txt")
    ours = getattr(bocage, name)()
    ours.load_model(tmp_path / "model.txt")
    assert_close(ours.predict(X), theirs.predict(X))
