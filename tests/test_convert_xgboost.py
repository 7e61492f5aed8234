"""Converted XGBoost models predict as XGBoost does."""

import json

import numpy as np
import pandas as pd
import pytest
from exchange_data import CITIES, SHOPS, answers, assert_close, frame, numbers, probes, target
from scipy import sparse

import bocage

xgboost = pytest.importorskip("xgboost")
pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated:UserWarning")
VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))
SMALL = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
# Earlier versions keep only codes.
CATEGORIES = None if VERSION >= (3, 1) else {"city": CITIES, "shop": SHOPS}


def fitted(kind, X, signal, **parameters):
    is_classifier = kind in ("binary", "classes", "labels")
    estimator = xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor
    return estimator(**SMALL | parameters).fit(X, target(signal, kind))


def assert_converts(theirs, X, **options):
    ours = bocage.convert(theirs, **options)
    X = probes(ours, X)
    assert_close(answers(ours, X), answers(theirs, X))
    return ours


@pytest.mark.parametrize(
    ("objective", "kind"),
    [
        *[(f"reg:{name}error", "real") for name in ("squared", "absolute", "pseudohuber")],
        *[(name, "positive") for name in ("count:poisson", "reg:gamma", "reg:tweedie")],
        ("reg:squaredlogerror", "positive"),
        ("survival:cox", "positive"),
        ("reg:logistic", "share"),
        ("reg:squarederror", "columns"),
        ("binary:logistic", "binary"),
        ("binary:logitraw", "binary"),
        ("binary:logistic", "labels"),
        ("multi:softprob", "classes"),
        ("multi:softmax", "classes"),
    ],
)
def test_every_objective(objective, kind):
    X, signal = frame()
    theirs = fitted(kind, X, signal, objective=objective)
    ours = assert_converts(theirs, X, categories=CATEGORIES)
    assert type(ours).__name__ == type(theirs).__name__
    assert_close(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("kind", ["real", "classes"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"booster": "dart", "rate_drop": 0.5},
        {"booster": "gblinear", "max_depth": None},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"tree_method": "exact", "gamma": 8.0, "enable_categorical": False},
        {"multi_strategy": "multi_output_tree", "enable_categorical": False},
        {"base_score": 0.3},
    ],
)
def test_boosters_as_objects_and_files(parameters, kind, tmp_path):
    X, signal = numbers()
    theirs = fitted(kind, X, signal, **parameters)
    expected = answers(assert_converts(theirs, X), X)
    for name in ("model.json", "model.ubj"):
        theirs.save_model(tmp_path / name)
        np.testing.assert_array_equal(answers(bocage.convert(tmp_path / name), X), expected)
    np.testing.assert_array_equal(answers(bocage.convert(theirs.get_booster()), X), expected)


@pytest.mark.parametrize("quantiles", [0.8, [0.48, 0.5, 0.52]])
def test_quantiles(quantiles):
    X, y = numbers()
    assert_converts(
        fitted("real", X, y, objective="reg:quantileerror", quantile_alpha=quantiles), X
    )


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:map", "rank:pairwise"])
def test_rankers(objective):
    X, signal = numbers()
    theirs = xgboost.XGBRanker(objective=objective, **SMALL)
    theirs.fit(X, target(signal, "binary"), qid=np.arange(len(X)) // 20)
    assert isinstance(assert_converts(theirs, X), bocage.XGBRanker)


def test_accelerated_failure_time():
    X, signal = numbers()
    times = target(signal, "positive")
    data = xgboost.DMatrix(X, label_lower_bound=times, label_upper_bound=times)
    theirs = xgboost.train({"objective": "survival:aft", "nthread": 1}, data, 5)
    assert_close(bocage.convert(theirs).predict(X), theirs.predict(data))


def test_only_the_estimator_stops_at_the_best_round(tmp_path):
    X, y = numbers()
    theirs = xgboost.XGBRegressor(early_stopping_rounds=3, num_parallel_tree=2, **SMALL)
    theirs.fit(X, y, eval_set=[(X, -y)], verbose=False)
    assert assert_converts(theirs, X).best_iteration == theirs.best_iteration == 0
    theirs.save_model(tmp_path / "model.json")
    assert_close(bocage.convert(tmp_path / "model.json").predict(X), theirs.predict(X))
    booster = theirs.get_booster()
    assert_close(bocage.convert(booster).predict(X), booster.inplace_predict(X))


@pytest.mark.parametrize("missing", [0.0, -999.0, 2.0])
def test_another_value_for_missing(missing):
    X, y = numbers()
    X[np.isnan(X)] = missing
    theirs = fitted("real", X, y, missing=missing)
    ours = assert_converts(theirs, X)
    assert_close(
        np.concatenate([ours.predict(row[None]) for row in X[:50]]), theirs.predict(X[:50])
    )


def test_absent_sparse_entries_are_missing():
    X, y = numbers(missing=False)
    rows = sparse.csr_matrix(X)
    rows.data[::7] = 0
    theirs = fitted("real", rows, y)
    assert_close(bocage.convert(theirs).predict(rows), theirs.predict(rows))
    assert np.abs(theirs.predict(rows) - theirs.predict(rows.toarray())).max() > 0.1


def test_codes_in_an_array_keep_their_rule_for_unseen_values():
    X, y = numbers()
    X[:, 2] = np.where(X[:, 2] == 3, np.nan, X[:, 2] + 2)
    theirs = fitted("real", X, y, feature_types=["q", "q", "c", "q"])
    X[::5, 2] = 9
    assert_converts(theirs, X)


def test_categories_outside_ascii():
    X, y = frame()
    X["city"] = X["city"].cat.rename_categories({"doha": "zürich"})
    theirs = fitted("real", X, y)
    if VERSION >= (3, 4):
        assert_converts(theirs, X)
    else:
        with pytest.raises(ValueError, match="categories"):
            bocage.convert(theirs).predict(X)
    ours = bocage.convert(theirs, categories={"city": X["city"].cat.categories, "shop": SHOPS})
    assert_close(ours.predict(X), theirs.predict(X))


def test_columns_labelled_with_integers():
    X, y = numbers()
    X = pd.DataFrame(X, columns=[7, 1, 2, 0])
    ours = assert_converts(fitted("real", X, y), X)
    assert bocage.convert(ours) is ours


def test_importances_match():
    theirs = fitted("real", *numbers())
    ours = bocage.convert(theirs)
    for kind, their_kind in [("gain", "total_gain"), ("cover", "total_cover"), ("count", "weight")]:
        expected = list(theirs.get_booster().get_score(importance_type=their_kind).values())
        np.testing.assert_allclose(ours.importances(kind), expected, rtol=1e-5)


def test_an_unknown_objective_is_named(tmp_path):
    path = tmp_path / "model.json"
    fitted("binary", *numbers(), objective="binary:hinge").save_model(path)
    path.write_text(path.read_text().replace("binary:hinge", "binary:novel"))
    with pytest.raises(ValueError, match="binary:novel"):
        bocage.convert(path)


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("left_children", lambda old: [0, *old[1:]]),
        ("left_children", lambda old: old[1:]),
        ("right_children", lambda old: [10**6, *old[1:]]),
        ("split_indices", lambda old: [99] * len(old)),
        ("split_indices", lambda old: [2**32] * len(old)),
        ("split_conditions", lambda old: ["x"] * len(old)),
        ("default_left", lambda old: old[:1]),
        ("tree_param", lambda old: {}),
    ],
)
def test_a_damaged_tree_is_reported(key, change, tmp_path):
    document = json.loads(fitted("real", *numbers()).get_booster().save_raw("json"))
    tree = document["learner"]["gradient_booster"]["model"]["trees"][1]
    tree[key] = change(tree[key])
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"model\.json.* not a valid XGBoost model"):
        bocage.convert(tmp_path / "model.json")


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.999])
def test_a_file_cut_short_is_reported(share, tmp_path):
    content = fitted("real", *numbers()).get_booster().save_raw("json")
    (tmp_path / "model.json").write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match=r"model\.json"):
        bocage.convert(tmp_path / "model.json")


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_an_offset_replaces_the_base_score(booster, tmp_path):
    random = np.random.default_rng(0)
    X, margin = random.integers(0, 9, (300, 3)).astype(float), random.normal(size=300)
    y = random.poisson(np.exp(margin + X[:, 0] / 4 - 0.5))
    parameters = {"objective": "count:poisson", "booster": booster, "n_estimators": 3, "n_jobs": 1}
    theirs = xgboost.XGBRegressor(**parameters).fit(X, y, base_margin=margin)
    expected = theirs.predict(X, base_margin=margin)
    bocage.convert(theirs).save(tmp_path / "model")
    ours = bocage.load(tmp_path / "model")
    assert_close(ours.predict(X, base_margin=margin), expected)
    assert_close(ours.predict(X), theirs.predict(X))
    continued = bocage.XGBRegressor(**parameters, learning_rate=0)
    continued.fit(X, y, base_margin=margin, xgb_model=ours)
    assert_close(continued.predict(X, base_margin=margin), expected)


@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
def test_our_own_file_reads_absent_entries_as_we_did(name, tmp_path):
    X = sparse.csr_matrix(np.tile([0.0, 1, 1, 1], 50)[:, None])
    saved = bocage.XGBRegressor(n_estimators=5).fit(X, X.toarray().ravel())
    saved.save_model(tmp_path / name)
    loaded = bocage.XGBRegressor()
    loaded.load_model(tmp_path / name)
    assert_close(loaded.predict(X), saved.predict(X))


def loaded(library, name, path, **parameters):
    model = getattr(library, name)(**parameters)
    model.load_model(path)
    return model


def test_load_model_stops_at_the_best_round_of_a_boosters_file(tmp_path):
    X, y = numbers()
    path = tmp_path / "model.json"
    theirs = xgboost.XGBRegressor(early_stopping_rounds=3, **SMALL)
    theirs.fit(X, y, eval_set=[(X, y / 2)], verbose=False).get_booster().save_model(path)
    ours = loaded(bocage, "XGBRegressor", path)
    assert ours.best_iteration == theirs.best_iteration < 3
    assert_close(ours.predict(X), loaded(xgboost, "XGBRegressor", path).predict(X))
    with pytest.raises(ValueError, match="up to the best one"):
        ours.predict(X, iteration_range=(0, 4))


def test_load_model_takes_the_estimators_missing(tmp_path):
    X, y = numbers()
    X[np.isnan(X)] = -999
    theirs = fitted("real", X, y, missing=-999)
    theirs.save_model(tmp_path / "model.json")
    ours = loaded(bocage, "XGBRegressor", tmp_path / "model.json", missing=-999)
    assert_close(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:logistic", "binary:logitraw"])
@pytest.mark.parametrize("name", ["XGBRegressor", "XGBClassifier"])
def test_the_estimator_and_not_the_objective_decides_what_is_predicted(name, objective, tmp_path):
    X, signal = numbers()
    theirs = getattr(xgboost, name)(objective=objective, **SMALL).fit(X, target(signal, "binary"))
    theirs.save_model(tmp_path / "estimator.json")
    theirs.get_booster().save_model(tmp_path / "booster.json")
    for ours in (
        bocage.convert(tmp_path / "estimator.json"),
        loaded(bocage, name, tmp_path / "booster.json"),
    ):
        assert type(ours).__name__ == name
        assert_close(ours.predict(X), theirs.predict(X))
    other = "XGBRegressor" if name == "XGBClassifier" else "XGBClassifier"
    with pytest.raises(ValueError, match="does not suit"):
        loaded(bocage, other, tmp_path / "estimator.json")


def test_a_linear_booster_with_outputs_far_apart():
    X, y = numbers()
    theirs = xgboost.XGBRegressor(booster="gblinear", n_estimators=9, n_jobs=1)
    assert_converts(theirs.fit(X, np.column_stack([y, 50 - y])), X)


def test_a_binary_file_is_read_by_the_rules_of_its_writer(tmp_path):
    X, y = numbers()
    theirs = fitted("real", X, y, objective="reg:quantileerror", quantile_alpha=[0.48, 0.5, 0.52])
    content, path = bytes(theirs.get_booster().save_raw("ubj")), tmp_path / "model.ubj"
    for minor, is_sorted in ((b"\x02", False), (b"\x04", True)):
        path.write_bytes(content[:-7] + b"i\x03i" + minor + b"i\x00}")
        assert (np.diff(bocage.convert(path).predict(X)) >= 0).all() == is_sorted


def as_version_1(theirs, version, attributes, saved_by, path):
    """Write the file that an estimator of XGBoost 1.x would have, with these notes."""
    document = json.loads(theirs.get_booster().save_raw("json"))
    learner = document["learner"]
    stored = learner["gradient_booster"]["model"]
    del stored["iteration_indptr"], stored["cats"]
    if version < [1, 6]:
        del stored["gbtree_model_param"]["num_parallel_tree"]
    learner["learner_model_param"]["base_score"] = "5E-1"
    learner["attributes"] = {**attributes, "scikit_learn": json.dumps(saved_by)}
    path.write_text(json.dumps(document | {"version": version}))
    return path


@pytest.mark.parametrize("kind", ["real", "classes"])
@pytest.mark.parametrize(
    ("version", "attributes", "saved_by"),
    [
        ([1, 7, 6], {}, {}),
        ([1, 5, 2], {"best_ntree_limit": "6"}, {"num_parallel_tree": None}),
        ([1, 2, 1], {}, {"num_parallel_tree": 3}),
    ],
)
def test_rounds_of_parallel_trees_in_old_files(version, attributes, saved_by, kind, tmp_path):
    X, signal = numbers()
    theirs = fitted(kind, X, signal, num_parallel_tree=3, subsample=0.7, base_score=0.5)
    attributes = {"best_iteration": "1", **attributes}
    path = as_version_1(theirs, version, attributes, saved_by, tmp_path / "model.json")
    assert_close(answers(bocage.convert(path), X), answers(theirs, X, iteration_range=(0, 2)))


def test_old_files_hold_their_labels_and_missing(tmp_path):
    X, signal = numbers()
    theirs = fitted("classes", X, signal, missing=0, base_score=0.5)
    saved_by = {"type": "XGBClassifier", "missing": 0, "_le": {"classes_": ["p", "q", "r"]}}
    ours = bocage.convert(as_version_1(theirs, [1, 2, 1], {}, saved_by, tmp_path / "model.json"))
    np.testing.assert_array_equal(ours.predict(X), np.array(["p", "q", "r"])[theirs.predict(X)])


def test_the_base_score_of_an_old_logitraw_model_is_a_probability(tmp_path):
    X, signal = numbers()
    theirs = fitted("share", X, signal, objective="reg:logistic", base_score=0.5)
    path = as_version_1(theirs, [1, 2, 1], {}, {"type": "XGBRegressor"}, tmp_path / "model.json")
    path.write_text(path.read_text().replace("reg:logistic", "binary:logitraw"))
    assert_close(bocage.convert(path).predict(X), theirs.predict(X, output_margin=True))
