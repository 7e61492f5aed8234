"""The migration page is true, and scripts written for the peers run on a changed import."""

import inspect
import re
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosting_data import as_classes, fingerprint, integer_table
from lightgbm.basic import _ConfigAliases
from sklearn import ensemble, metrics

import bocage

HERE = Path(__file__).parent
pytestmark = pytest.mark.filterwarnings("ignore:The argument .eval_set. is deprecated")

KINDS = ("Classifier", "Regressor", "Ranker")
FAMILIES = {
    "LightGBM": [
        (getattr(bocage, f"LGBM{kind}"), getattr(lightgbm, f"LGBM{kind}")) for kind in KINDS
    ],
    "XGBoost": [(getattr(bocage, f"XGB{kind}"), getattr(xgboost, f"XGB{kind}")) for kind in KINDS],
    "scikit-learn": [
        (getattr(bocage, f"GBDT{kind}"), getattr(ensemble, f"GradientBoosting{kind}"))
        for kind in KINDS[:2]
    ],
}
X, y = integer_table(0)


def documented(heading):
    """The table under a heading of the page: each name's status and note."""
    page = (HERE.parent / "docs" / "migration.md").read_text(encoding="utf-8")
    section = page.partition(f"### {heading}\n")[2].partition("\n#")[0]
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|(.*)\|$", section, flags=re.MULTILINE)
    return {
        name: (status, note.strip(" `"))
        for names, status, note in rows
        for name in re.findall(r"`(\w+)`", names)
    }


def with_status(table, *statuses):
    return {name for name, (status, _) in table.items() if status in statuses}


def arguments(classes, methods):
    return {
        name
        for owner in classes
        for method in methods
        if hasattr(owner, method)
        for name, each in inspect.signature(getattr(owner, method)).parameters.items()
        if each.kind is not each.VAR_KEYWORD and name != "self"
    }


@pytest.mark.parametrize("family", FAMILIES)
def test_the_page_accounts_for_every_parameter(family):
    table = documented(f"{family} parameters")
    ours, theirs = zip(*FAMILIES[family], strict=True)
    expected = {name for peer in theirs for name in peer().get_params()}
    if family == "LightGBM":
        expected |= set(_ConfigAliases._get_all_param_aliases())
    assert expected - set(table) == set()

    translation = ours[0].estimator_family
    assert with_status(table, "same", "different") <= arguments(ours, ["__init__"]).union(
        translation.parameters
    )
    assert {name: table[name][1] for name in with_status(table, "alias")} == translation.aliases
    assert with_status(table, "no effect") == translation.inert
    assert with_status(table, "refused") == set(translation.refused)


def test_the_page_accounts_for_every_parameter_of_histogram_boosting():
    table = documented("HistGradientBoosting")
    peers = [getattr(ensemble, f"HistGradientBoosting{kind}") for kind in KINDS[:2]]
    assert with_status(table, "same", "different") == arguments(peers, ["__init__"])
    aliases = bocage.HistGradientBoostingRegressor.estimator_family.aliases
    assert {name: table[name][1] for name in with_status(table, "alias")} == aliases


@pytest.mark.parametrize("family", FAMILIES)
def test_each_status_is_what_happens(family):
    table, regressor = documented(f"{family} parameters"), FAMILIES[family][1][0]

    def bits(**parameters):
        return fingerprint(regressor(n_estimators=1, **parameters).fit(X, y))

    assert bits(**dict.fromkeys(with_status(table, "no effect"), 7)) == bits()
    for name in with_status(table, "refused"):
        with pytest.raises(ValueError, match=f"{name}=7 is not supported"):
            bits(**{name: 7})
    for name in with_status(table, "unknown"):
        with pytest.raises(TypeError, match=name):
            regressor(**{name: 7})
    for name in with_status(table, "alias"):
        main = table[name][1]
        if table[main][0] == "refused":
            with pytest.raises(ValueError, match=f"{name}=7 is not supported"):
                bits(**{name: 7})
        elif table[main][0] != "no effect":
            with pytest.raises(ValueError, match="two names for one setting"):
                regressor(**{name: 7, main: 8}).fit(X, y)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_peers_default_parameters_give_our_default_model(family):
    ours, theirs = FAMILIES[family][1]
    model = ours(**theirs().get_params())
    assert fingerprint(model.fit(X[:60], y[:60])) == fingerprint(ours().fit(X[:60], y[:60]))


@pytest.mark.parametrize("family", ["LightGBM", "XGBoost"])
def test_the_page_accounts_for_every_argument(family):
    ours, theirs = zip(*FAMILIES[family], strict=True)
    methods, table = ["fit", "predict", "predict_proba"], documented(f"{family} methods")
    assert arguments(theirs, methods) <= set(table) <= arguments(ours, methods)


@pytest.mark.parametrize(
    "script", sorted((HERE / "peer_scripts").glob("*.py")), ids=lambda p: p.stem
)
def test_a_script_gives_the_peers_results_when_only_its_import_changes(
    script, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    source = script.read_text(encoding="utf-8")
    changed, count = re.subn(r"^(import|from) (lightgbm|xgboost)", r"\1 bocage", source, flags=re.M)
    assert count == 1
    ours, theirs = {}, {}
    exec(changed, ours)
    exec(source, theirs)
    assert ours["exact"] == theirs["exact"]
    assert ours.get("close_losses", 0) == pytest.approx(theirs.get("close_losses", 0), rel=0.04)
    assert ours.get("close_scores", 0) == pytest.approx(theirs.get("close_scores", 0), abs=0.01)
    assert {"close_losses", "close_scores"} & ours.keys()


@pytest.mark.parametrize(
    ("name", "objective", "metric"),
    [
        ("LGBMRegressor", "rmse", "mae"),
        ("LGBMRegressor", "cross_entropy", "mse"),
        ("LGBMRegressor", "tweedie", None),
        ("LGBMClassifier", None, ["logloss", "error"]),
        ("XGBRegressor", "reg:logistic", None),
        ("XGBRegressor", "reg:tweedie", None),
        ("XGBClassifier", None, ["merror", "auc"]),
    ],
)
def test_results_have_the_peers_keys(name, objective, metric):
    target = as_classes(y, 3) if name.endswith("Classifier") else as_classes(y)
    keys = []
    for library in (bocage, lightgbm if name.startswith("LGBM") else xgboost):
        model = getattr(library, name)(n_estimators=1, objective=objective, n_jobs=1)
        if name.startswith("LGBM"):
            model.fit(X, target, eval_set=[(X, target), (X[::2], target[::2])], eval_metric=metric)
        else:
            model.set_params(eval_metric=metric).fit(X, target, eval_set=[(X, target)])
        keys.append({data: list(curves) for data, curves in model.evals_result_.items()})
    assert keys[0] == keys[1]


def test_lightgbms_ways_of_predicting_and_inspecting():
    frame = pd.DataFrame(X, columns=list("abcde"))
    ours, theirs = (
        library.LGBMRegressor(n_estimators=6, num_leaves=5, verbose=-1, n_jobs=1).fit(frame, y)
        for library in (bocage, lightgbm)
    )
    for options in ({"num_iteration": 3}, {"num_iteration": 99}, {"pred_contrib": True}):
        np.testing.assert_allclose(
            ours.predict(frame, **options), theirs.predict(frame, **options), atol=1e-5
        )
    leaves = [model.predict(frame, pred_leaf=True) for model in (ours, theirs)]
    for mine, its in zip(leaves[0].T, leaves[1].T, strict=True):
        assert set(mine) == set(its) and len(set(zip(mine, its, strict=True))) == 5
    np.testing.assert_array_equal(ours.feature_importances_, theirs.feature_importances_)
    gains = [model.booster_.feature_importance("gain") for model in (ours, theirs)]
    np.testing.assert_allclose(*gains, rtol=1e-4)
    assert ours.feature_name_ == theirs.feature_name_


def test_a_classifiers_contributions_are_laid_out_by_class():
    model = bocage.LGBMClassifier(n_estimators=3).fit(X, as_classes(y, 3))
    totals = model.predict(X, pred_contrib=True).reshape(len(y), 3, -1).sum(axis=2)
    np.testing.assert_allclose(totals, model.predict_proba(X, raw_score=True), atol=1e-9)
    np.testing.assert_array_equal(model.booster_.predict(X), model.predict_proba(X))


def test_xgboosts_ways_of_predicting_and_inspecting():
    ours, theirs = (
        library.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1).fit(X, as_classes(y))
        for library in (bocage, xgboost)
    )
    for span in ((0, 0), (0, 2), (1, 4)):
        margins = [
            model.predict(X, output_margin=True, iteration_range=span) for model in (ours, theirs)
        ]
        np.testing.assert_allclose(*margins, atol=1e-5)
    for kind in ("weight", "gain", "cover", "total_gain", "total_cover"):
        mine, its = (
            model.get_booster().get_score(importance_type=kind) for model in (ours, theirs)
        )
        assert mine == pytest.approx(its, rel=1e-4)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)


@pytest.mark.parametrize("limit", [0, 0.3])
def test_max_delta_step_damps_the_poisson_loss_as_in_xgboost(limit):
    parameters = dict(objective="count:poisson", max_delta_step=limit, max_depth=2, n_jobs=1)
    ours, theirs = (
        library.XGBRegressor(n_estimators=3, **parameters).fit(X, np.abs(y).round()).predict(X)
        for library in (bocage, xgboost)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_multi_softmax_gives_a_metric_classes(classes):
    labels = as_classes(y, classes)
    model = bocage.XGBClassifier(
        n_estimators=3, objective="multi:softmax", eval_metric=metrics.accuracy_score
    ).fit(X, labels, eval_set=[(X, labels)])
    expected = [np.mean(stage == labels) for stage in model.staged_predict(X)]
    assert model.evals_result()["validation_0"]["accuracy_score"] == expected


@pytest.mark.filterwarnings("ignore:[\\s\\S]*are not used")
def test_get_xgb_params_can_be_given_to_xgboosts_engine():
    model = bocage.XGBRegressor(n_estimators=2, max_depth=2, eta=0.5, n_jobs=1, missing=np.nan)
    booster = xgboost.train(model.get_xgb_params(), xgboost.DMatrix(X, y), num_boost_round=2)
    np.testing.assert_allclose(model.fit(X, y).predict(X), booster.inplace_predict(X), atol=1e-4)
    assert not {"n_estimators", "missing", "verbose"} & model.get_xgb_params().keys()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"is_unbalance": "true"}, {"is_unbalance": True}),
        ({"boost_from_average": "False", "use_missing": "true"}, {"boost_from_average": False}),
        ({"categorical_feature": "name:a,c"}, {"categorical_feature": ["a", "c"]}),
        ({"categorical_column": "0,2"}, {"categorical_feature": ["a", "c"]}),
        ({"max_leaf": "3", "lambda": "0.5"}, {"num_leaves": 3, "reg_lambda": 0.5}),
        ({"min_data": 70, "sub_feature": 0.5}, {"min_child_samples": 70, "colsample_bytree": 0.5}),
    ],
)
def test_lightgbms_other_ways_of_writing_a_parameter(written, meant):
    frame, labels = pd.DataFrame(X, columns=list("abcde")), y > np.quantile(y, 0.7)
    ours, expected, plain = (
        fingerprint(bocage.LGBMClassifier(n_estimators=3, **each).fit(frame, labels))
        for each in (written, meant, {})
    )
    assert ours == expected != plain


def test_lightgbms_aliases_are_all_taken_and_mean_what_they_do_there():
    family, unknown = bocage.LGBMRegressor.estimator_family, set()
    groups = _ConfigAliases._get_all_param_aliases()
    for name, group in groups.items():
        if name in family.other_names or name in family.defaults:
            assert len({family.main_name(alias) for alias in group}) == 1, group
        else:
            unknown.add(name)
    assert unknown == with_status(documented("LightGBM parameters"), "unknown")
    assert set(family.aliases) <= {alias for group in groups.values() for alias in group}


def test_an_empty_metric_is_the_default_one():
    model = bocage.LGBMRegressor(n_estimators=1, metric="").fit(X, y, eval_set=[(X, y)])
    assert list(model.evals_result_["training"]) == ["l2"]


@pytest.mark.parametrize("classes", [2, 3])
def test_gbdt_lays_out_a_classifiers_leaves_as_scikit_learn_does(classes):
    ours, theirs = (
        family(n_estimators=4, max_depth=1).fit(X, as_classes(y, classes)).apply(X)
        for family in FAMILIES["scikit-learn"][0]
    )
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("classes", [0, 3])
def test_later_iterations_leave_out_the_starting_score_as_in_lightgbm(classes):
    name, target = ("LGBMClassifier", as_classes(y, 3)) if classes else ("LGBMRegressor", y + 50)
    parameters = dict(n_estimators=4, num_leaves=3, min_child_samples=0, verbose=-1, n_jobs=1)
    ours, theirs = (getattr(each, name)(**parameters).fit(X, target) for each in (bocage, lightgbm))
    for options in ({}, {"raw_score": True, "num_iteration": 2}, {"pred_contrib": True}):
        expected = theirs.booster_.predict(X, start_iteration=1, **options)
        for model in (ours, bocage.convert(theirs)):
            actual = model.booster_.predict(X, start_iteration=1, **options)
            np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("family", "loss"),
    [
        (bocage.XGBRegressor, {"objective": "reg:quantileerror", "quantile_alpha": 0.75}),
        (bocage.XGBRegressor, {"objective": "reg:tweedie", "tweedie_variance_power": 1.25}),
        (bocage.LGBMRegressor, {"objective": "huber", "alpha": 3.0}),
        (bocage.LGBMRegressor, {"objective": "quantile", "alpha": 0.25}),
    ],
)
def test_a_loaded_model_goes_on_training_on_its_own_loss(family, loss, tmp_path):
    path, target = tmp_path / "model.json", np.abs(y)
    family(n_estimators=2, **loss).fit(X, target).save_model(path)
    expected = fingerprint(family(n_estimators=2, **loss).fit(X, target, init_model=path))
    loaded = family(n_estimators=2)
    loaded.load_model(path)
    for model in (loaded, bocage.convert(path)):
        assert fingerprint(model.fit(X, target, init_model=path)) == expected
