"""Small inputs that are easy to get silently wrong, for every tree family."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import model_bytes, with_set_rounds
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression
from test_frames import LIBRARIES, typed_columns

import bocage

FEW = {"n_estimators": 5}


def blocks(values, targets):
    """One column with 100 rows of each value."""
    return np.repeat(values, 100).reshape(-1, 1), np.repeat(targets, 100)


def noisy(rows=300, features=4):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, features))
    return X, X[:, 0] + X[:, 1] * X[:, -1] + generator.normal(0, 0.1, rows)


@pytest.mark.parametrize(
    ("values", "targets"),
    [
        ([1.7e9, 1.7e9 + 1], [0, 1]),
        ([20240131, 20240132], [0, 1]),
        ([2**62, 2**62 + 1], [0, 1]),
        ([1e-60, 1e-50], [0, 1]),
        ([1.0, np.nextafter(1, 2)], [0, 1]),
        ([-1.7e308, 1.7e308], [0, 1]),
        ([1, 2, np.inf, np.nan], [0, 0, 0, 1]),
        ([-np.inf, 0, np.inf], [1, 0, 2]),
        ([1, np.nan], [0, 1]),
        ([1, 2], [0, 1e-9]),
        ([1, 2], [1.7e9, 1.7e9 + 10]),
        ([1, 2], [0, 1e30]),
    ],
    ids=str,
)
def test_any_scale_is_learned(family, values, targets):
    X, y = blocks(values, targets)
    assert_allclose(family.regressor().fit(X, y).predict(X), y, rtol=0, atol=0.01 * np.ptp(y))


def test_constants(family):
    X, y = noisy()
    assert_allclose(family.regressor().fit(X, np.full(300, 7.3)).predict(X), 7.3, rtol=1e-14)
    # A bootstrap sample's mean is only near that of all rows.
    assert_allclose(
        family.regressor().fit(np.ones((300, 2)), y).predict(X[:, :2]), y.mean(), atol=0.08
    )
    single = family.classifier().fit(X, ["only"] * 300)
    assert_array_equal(single.predict_proba(X), np.ones((300, 1)))
    assert set(single.predict(X)) == {"only"}


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_target_or_weight_is_named(family, bad):
    X, y = blocks([1, 2], [0.0, 1.0])
    spoiled = np.where(np.isin(np.arange(200), [17, 60]), bad, y)
    for model in (family.regressor(), family.classifier()):
        with pytest.raises(ValueError, match=r"^y .* row 17"):
            model.fit(X, spoiled)
        with pytest.raises(ValueError, match=r"^sample_weight .* row 17"):
            model.fit(X, y, spoiled)
        with pytest.raises(ValueError, match=r"^sample_weight is zero"):
            model.fit(X, y, np.zeros(200))


def test_rows_of_weight_zero_have_no_effect(family):
    X, y = noisy()
    frame = pd.DataFrame({"x": X[:, 0], "city": np.where(X[:, 1] > 0, "bern", "oslo")})
    labels, weights = np.where(y > 0, "yes", "no"), np.arange(300) % 3
    edited, kept = frame.copy(), weights > 0
    edited.loc[~kept, ["x", "city"]] = [1e9, "lima"]
    models = [
        family.classifier(**FEW).fit(frame, labels, weights),
        family.classifier(**FEW).fit(edited, np.where(kept, labels, "maybe"), weights),
        family.classifier(**FEW).fit(frame[kept], labels[kept], weights[kept]),
    ]
    assert len(set(map(model_bytes, models))) == 1


def test_one_huge_weight_does_not_hide_a_step(family):
    X = np.arange(400.0).reshape(-1, 1)
    y, weights = (X[:, 0] >= 200) * 1.0, np.where(X[:, 0] == 50, 1e6, 1)
    predicted = family.regressor().fit(X, y, weights).predict(X)
    assert_allclose(predicted[np.r_[:180, 220:400]], y[np.r_[:180, 220:400]], atol=0.05)


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [True, False], [-1.0, 1.0]], ids=str)
def test_labels_are_returned_as_given(family, labels):
    X, y = blocks([1, 2], labels)
    predicted = family.classifier(**FEW).fit(X, y).predict(X)
    assert_array_equal(predicted, y, strict=True)


def test_categories_are_matched_by_value(family):
    cities, y = blocks(["bern", "lima", "oslo"], [10.0, 30.0, 20.0])
    model = family.regressor().fit(pd.DataFrame({"city": pd.Categorical(cities[:, 0])}), y)
    for oslo in (pd.Categorical(["oslo"] * 2), ["oslo"] * 2, ["oslo"]):
        assert_allclose(model.predict(pd.DataFrame({"city": oslo})), 20, atol=0.1)
    assert_allclose(model.predict({"city": "oslo"}), 20, atol=0.1)
    unseen = model.predict(pd.DataFrame({"city": ["cairo", "zurich", None]}))
    assert unseen[0] == unseen[1] == unseen[2]


def test_integer_categories_may_come_back_as_an_array(family):
    X, y = blocks([30, 10, 20, -4], [1.0, 2.0, 0.0, 5.0])
    frame = pd.DataFrame({"code": pd.Categorical(X[:, 0], [20, 30, -4, 10])})
    model = family.regressor().fit(frame, y)
    assert_allclose(model.predict(frame), y, atol=0.05)
    for array in (X, X.astype(np.float32), sparse.csr_array(X)):
        assert_array_equal(model.predict(array), model.predict(frame))


def test_columns_are_matched_by_name(family):
    X, y = noisy()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = family.regressor(**FEW).fit(frame, y)
    for other in (
        frame[list("dcba")],
        frame.assign(e="extra"),
        pl.from_pandas(frame[list("bdac")]),
    ):
        assert_array_equal(model.predict(other), model.predict(X))
    with pytest.raises(ValueError, match=r"lacks columns .*: 'c'"):
        model.predict(frame.rename(columns={"c": "C"}))


def test_awkward_names_are_kept(family, tmp_path):
    names = ["a b", "a_b", "age<30", "bin[0, 1]", "größe"]
    X, _ = noisy(features=5)
    frame = pd.DataFrame(X.astype(np.float32), columns=names)
    fitted = family.without_arithmetic().regressor(n_estimators=20).fit(frame, X.sum(axis=1))
    fitted.save(tmp_path / "model")
    model = bocage.load(tmp_path / "model")
    assert model.feature_names_in_.tolist() == names
    for form in ("lightgbm", "xgboost"):
        model.export(tmp_path / form, format=form)
        assert bocage.convert(tmp_path / form).feature_names_in_.tolist() == names


def test_every_library_and_column_type_gives_the_same_model(family):
    columns, numbers = typed_columns(repeats=60)
    columns["float"], y = noisy(180)[0][:, 0].tolist(), noisy(180)[1] + numbers[:, 1]
    frames = [make(columns) for make in LIBRARIES.values()]
    frames += [
        pd.DataFrame(columns, dtype=object).astype({"text": pd.CategoricalDtype(["oslo", "bern"])}),
        pl.DataFrame(columns).with_columns(pl.col("text").cast(pl.Categorical)),
        pa.table(columns | {"text": pa.array(columns["text"]).dictionary_encode()}),
    ]
    models = [family.regressor(**FEW).fit(frame, y) for frame in frames]
    assert len(set(map(model_bytes, models))) == 1
    assert len({models[0].predict(frame).tobytes() for frame in frames}) == 1


def test_a_table_predicts_the_same_after_read_csv(family):
    X, y = noisy()
    frame = pd.DataFrame({"count": np.round(X[:, 0] * 9).astype(int), "flag": X[:, 1] > 0})
    frame = frame.assign(note=np.where(X[:, 2] > 0, "a", None), later=np.nan)
    model = family.regressor(**FEW).fit(pd.read_csv(io.StringIO(frame.to_csv(index=False))), y)
    rows = frame[frame["note"].isna()]
    text = rows.assign(later="text").to_csv(index=False) + ",,,\n"
    for read in (pd.read_csv, pl.read_csv):
        assert_array_equal(model.predict(read(io.StringIO(text)))[:-1], model.predict(rows))


def test_a_reordered_index_is_refused(family):
    X, y = noisy()
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\], or drop the index"):
        family.regressor().fit(pd.DataFrame(X), pd.Series(y).sort_values())


@pytest.mark.parametrize("density", [0.05, 0.6])
def test_sparse_and_dense_give_the_same_model(family, density):
    X, y = noisy(600, 8)
    X[np.random.default_rng(1).random(X.shape) > density] = 0
    X[::50, 2] = np.nan
    csr = sparse.csr_matrix(X)
    halves = sparse.csr_matrix(
        (np.repeat(csr.data / 2, 2), np.repeat(csr.indices, 2), 2 * csr.indptr), X.shape
    )
    with_zeros = sparse.coo_array((X.ravel(), np.indices(X.shape).reshape(2, -1)))
    forms = [X, csr, halves, csr.tocsc(), with_zeros]
    models = [family.regressor(**FEW).fit(form, y) for form in forms]
    assert len(set(map(model_bytes, models))) == 1
    assert len({models[0].predict(form).tobytes() for form in forms}) == 1


def test_no_rows_predict_no_rows(family):
    X, y = noisy()
    model = family.classifier(**FEW).fit(pd.DataFrame(X).add_prefix("f"), np.digitize(y, [-1, 1]))
    for empty in (X[:0], sparse.csr_array((0, 4)), pd.DataFrame(columns=model.feature_names_in_)):
        assert model.predict(empty).shape == (0,)
        assert model.predict_proba(empty).shape == (0, 3)
        assert model.shap_values(empty).shape == (0, 4, 3)


@with_set_rounds
def test_rare_flags_in_a_million_rows_can_be_split_on(family):
    rows = np.random.default_rng(0).choice(1_000_000, size=(3, 25), replace=False)
    X = np.zeros((1_000_000, 3), dtype=bool, order="F")
    X[rows, np.arange(3)[:, np.newaxis]] = True
    model = family.regressor(n_estimators=1).fit(X, X.any(axis=1))
    assert (model.predict(np.eye(3)) > model.predict(np.zeros((1, 3))) + 0.05).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda: bocage.XGBRegressor(booster="gblinear"),
        lambda: bocage.BaggingRegressor(LinearRegression()),
    ],
    ids=["linear", "foreign bagging"],
)
def test_models_without_trees_are_right_or_refuse(make):
    X, _ = noisy()
    frame, y = pd.DataFrame(X, columns=list("abcd")), X @ [1, 2, 3, 4]
    model = make().fit(frame, y)
    assert_allclose(model.predict(frame), y, atol=0.01)
    try:
        assert_allclose(model.predict(frame[list("dcba")]), y, atol=0.01)
    except ValueError as refusal:
        assert "same order" in str(refusal)
    with pytest.raises(ValueError, match=r"(lacks|missing)(.|\n)*\ba\b"):
        model.predict(frame[list("bcd")])
    with pytest.raises(ValueError, match="reordering"):
        make().fit(frame, pd.Series(y).sort_values())
    with pytest.raises(ValueError, match=r"^y .* row 3"):
        make().fit(frame, np.where(np.arange(300) == 3, np.nan, y))
    for values, targets in [([1.7e9, 1.7e9 + 1], [0, 1]), ([1e-60, 1e-50], [0, 1e-9])]:
        column, y = blocks(values, targets)
        assert_allclose(make().fit(column, y).predict(column), y, atol=0.01 * np.ptp(y))
