"""Other readings of "missing": a marker, zero, absent sparse entries, and none at all."""

import pickle
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosting_data import fingerprint, integer_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from test_export import assert_exports

import bocage

X, y = integer_table(0)
HOLES = np.random.default_rng(0).random(X.shape) < [0.3, 0.1, 0.9, 0, 0.5]
y = y + 2 * HOLES[:, 0] - HOLES[:, 2]
WITH_NAN = np.where(HOLES, np.nan, X + 1)
SMALL = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}


def marked(marker):
    return np.where(HOLES, marker, X + 1)


def batches(rows):
    return bocage.Dataset.from_batches(lambda: [(rows[:150], y[:150]), (rows[150:], y[150:])])


@pytest.mark.parametrize("marker", [-999, 0, 6.5, np.inf])
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [{}, {"tree_method": "exact"}, {"feature_types": list("cqcqq")}],
    ids=["hist", "exact", "categories"],
)
def test_a_marker_gives_the_model_of_nan(marker, form, options):
    rows = form(marked(marker))
    model = bocage.XGBRegressor(missing=marker, **SMALL, **options)
    model.fit(rows, y, eval_set=[(rows[::2], y[::2])])
    plain = bocage.XGBRegressor(**SMALL, **options)
    plain.fit(WITH_NAN, y, eval_set=[(WITH_NAN[::2], y[::2])])
    assert fingerprint(model) == fingerprint(plain)
    assert model.evals_result_ == plain.evals_result_
    expected = plain.predict(WITH_NAN)
    for other in (rows, marked(marker), sparse.csr_array(marked(marker)), WITH_NAN):
        assert_array_equal(model.predict(other), expected)
    assert_array_equal(model.predict(rows[:1]), expected[:1])
    assert_allclose(model.shap_values(rows), plain.shap_values(WITH_NAN), atol=1e-12)


@pytest.mark.parametrize("marker", [-999, 0])
def test_a_marker_means_what_it_does_in_xgboost(marker):
    ours, theirs = (
        library.XGBRegressor(missing=marker, **SMALL).fit(marked(marker), y)
        for library in (bocage, xgboost)
    )
    assert_allclose(ours.predict(marked(marker)), theirs.predict(marked(marker)), atol=1e-5)


@pytest.mark.parametrize("marker", [-999, 0])
def test_a_marker_survives_saving_streaming_and_further_training(marker, tmp_path):
    rows = sparse.csr_array(marked(marker))
    model = bocage.XGBRegressor(missing=marker, **SMALL).fit(batches(rows))
    plain = bocage.XGBRegressor(**SMALL).fit(WITH_NAN, y)
    model.save(tmp_path / "model")
    for restored in (model, bocage.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict(rows), plain.predict(WITH_NAN))
    longer = bocage.XGBRegressor(**SMALL).fit(rows, y, init_model=model)
    assert fingerprint(longer) == fingerprint(plain.fit(WITH_NAN, y, init_model=plain))
    with pytest.raises(ValueError, match=f"reads {marker} as missing, and this fit 3"):
        bocage.XGBRegressor(missing=3).fit(rows, y, init_model=model)


def test_a_dataset_keeps_the_bins_of_each_reading_apart():
    rows = sparse.csr_array(marked(0))
    for data in (bocage.Dataset(rows, y), batches(rows)):
        for missing in (np.nan, 0):
            model = bocage.XGBRegressor(missing=missing, **SMALL)
            assert fingerprint(model.fit(data)) == fingerprint(model.fit(marked(0), y))


def test_a_marker_is_compared_before_a_columns_origin_is_subtracted():
    frame = pd.DataFrame({"id": 2**60 + X[:, 0].astype(np.int64)})
    model, plain = (bocage.XGBRegressor(missing=each, **SMALL).fit(frame, y) for each in (0, None))
    assert fingerprint(model) == fingerprint(plain)


@pytest.mark.parametrize("step", ["hist", "exact"])
@pytest.mark.parametrize("types", [None, list("cqcqq")])
def test_absent_entries_can_be_missing_while_stored_zeros_are_not(step, types):
    class AbsentIsMissing(bocage.XGBRegressor):
        family = bocage.XGBRegressor.estimator_family
        estimator_family = replace(family, fixed={**family.fixed, "absent_is_missing": True})

    rows, dense = sparse.csr_array((X[~HOLES], np.nonzero(~HOLES))), np.where(HOLES, np.nan, X)
    model, plain = (
        estimator(tree_method=step, feature_types=types, **SMALL).fit(data, y)
        for estimator, data in ((AbsentIsMissing, rows), (bocage.XGBRegressor, dense))
    )
    assert_allclose(model.predict(rows), plain.predict(dense), atol=1e-12)


def test_a_huge_sparse_table_with_absent_entries_missing_needs_histograms():
    size = 50_000
    rows, target = sparse.eye_array(size, format="csr"), np.arange(size) == 7
    model = bocage.XGBRegressor(missing=0, n_estimators=1, eta=1, reg_lambda=0).fit(rows, target)
    assert_allclose(model.predict(rows), target, atol=1e-6)
    with pytest.raises(ValueError, match=r"2,500,000,000 cells.*tree_method='hist'"):
        model.set_params(tree_method="exact").fit(rows, target)


def test_a_model_of_xgboosts_goes_on_reading_absent_entries_as_missing():
    rows = sparse.csr_matrix(marked(0))
    first = xgboost.XGBRegressor(**SMALL).fit(rows, y)
    ours, theirs = (
        library.XGBRegressor(**SMALL).fit(rows, y, xgb_model=first).predict(rows)
        for library in (bocage, xgboost)
    )
    assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "options",
    [
        {"zero_as_missing": True},
        {"zero_as_missing": True, "categorical_feature": [3], "max_cat_to_onehot": 20},
        {"use_missing": False},
        {"use_missing": False, "zero_as_missing": True},
    ],
    ids=str,
)
def test_lightgbms_switches_mean_what_they_do_there(form, options):
    rows = np.where(HOLES, np.nan, X - [4, 4, 4, 0, 0])
    parameters = dict(min_data_in_bin=1, verbose=-1, **SMALL, **options)
    ours = bocage.LGBMRegressor(**parameters).fit(form(rows), y, eval_set=[(form(rows[1:]), y[1:])])
    columns = parameters.pop("categorical_feature", "auto")
    theirs = lightgbm.LGBMRegressor(**parameters).fit(rows, y, categorical_feature=columns)
    expected = theirs.predict(rows)
    assert_allclose(ours.predict(form(rows)), expected, atol=1e-5)
    assert ours.best_score_["valid_0"]["l2"] == pytest.approx(np.mean((expected - y)[1:] ** 2))


@pytest.mark.parametrize("marker", [-999, 0])
@pytest.mark.parametrize("types", [None, list("cqcqq")])
def test_xgboost_reads_the_saved_model_once_it_is_given_the_marker(marker, types, tmp_path):
    rows, path = marked(marker), tmp_path / "model.json"
    model = bocage.XGBRegressor(missing=marker, feature_types=types, **SMALL).fit(rows, y)
    with pytest.warns(UserWarning, match=f"no place for missing={marker}"):
        model.save_model(path)
    theirs = xgboost.XGBRegressor(missing=marker)
    theirs.load_model(path)
    assert_allclose(theirs.predict(rows), model.predict(rows), atol=1e-5)
    for form in (np.asarray, sparse.csr_array):
        assert_allclose(bocage.convert(path).predict(form(rows)), model.predict(rows), atol=1e-5)


def test_a_marker_that_is_a_categorys_code_cannot_be_exported_to_xgboost(tmp_path):
    frame = pd.DataFrame({"size": marked(0)[:, 0], "kind": np.where(y > 2, "a", "b")})
    with pytest.raises(ValueError, match="category of 'kind' that has this code"):
        bocage.XGBRegressor(missing=0, **SMALL).fit(frame, y).export(tmp_path / "model.json")


@pytest.mark.parametrize("format", ["lightgbm", "onnx"])
@pytest.mark.parametrize("switch", [{"zero_as_missing": True}, {"use_missing": False}], ids=str)
def test_lightgbms_switches_are_exported(format, switch, tmp_path):
    rows = np.where(HOLES, np.nan, X - [4, 4, 4, 0, 0])
    model = bocage.LGBMRegressor(categorical_feature=[3], min_data_per_group=5, **SMALL, **switch)
    assert_exports(model.fit(rows, y + 3 * (rows[:, 3] == 0)), rows, format, tmp_path)
