"""AutoBoost's sums, products, ratios and projections, against numpy; and their ONNX form."""

import io

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from conftest import model_bytes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import bocage
from bocage.data import Schema
from bocage.io.onnx_derived import formula_column
from bocage.io.onnx_graph import Graph

pytestmark = pytest.mark.usefixtures("brief_recipe")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.lognormal(size=(3000, 4)), columns=["debt", "income", "age", "idle"])
y = np.sin(2 * np.log(X["debt"] / X["income"])) + 0.3 * np.log(X["age"]) + RNG.normal(0, 0.05, 3000)
TRAIN, TEST = slice(2000), slice(2000, None)
AWKWARD = [0.0, -0.0, 1.0, -2.5, 0.1, 1e-44, 3e38, -1e300, np.inf, -np.inf, np.nan]


@pytest.fixture
def model():
    return bocage.AutoBoostRegressor().fit(X[TRAIN], y[TRAIN])


def error(model):
    return np.std(model.predict(X[TEST]) - y[TEST])


@np.errstate(all="ignore")
def test_formulas_equal_numpy_and_onnx_on_awkward_numbers():
    rows = np.stack(np.meshgrid(AWKWARD, AWKWARD), axis=-1).reshape(-1, 2)
    a, b = rows.astype(np.float32).astype(float).T

    def squashed(z):
        return np.where(np.isinf(z), np.sign(z), np.nan_to_num(z / (1 + abs(z))))

    expected = [a + b, a - b, a * b, a / (b + 0), squashed(a - 1) - 0.5 * squashed(b / 4)]
    formulas = [(name, (0, 1), ()) for name in ("sum", "difference", "product", "ratio")]
    schema = Schema(2, formulas=[*formulas, ("projection", (0, 1), (1, 1, 1, 0, 4, -0.5))])
    found = schema.table(rows).to_array()[:, 2:]
    assert_array_equal(found, np.transpose(expected).astype(np.float32))

    graph = Graph()
    given = graph.input("X", np.float64, [2])
    columns = [formula_column(graph, each, given) for each in schema.formulas.items]
    graph.output("found", graph.concat(columns), np.float64, [5])
    session = onnxruntime.InferenceSession(graph.finished("test").SerializeToString())
    assert_array_equal(session.run(None, {"X": rows})[0], found)


@pytest.mark.parametrize(
    "formula",
    [
        ("ratio", (0,), ()),
        ("ratio", (0, 3), ()),
        ("ratio", (0, 2), ()),
        ("sum", (0, 1), (1,)),
        ("projection", (0, 1), (0, 1, 1)),
        ("projection", (0,), (0, 0, 1)),
        ("projection", (0,), (np.nan, 1, 1)),
    ],
)
def test_a_malformed_formula_is_refused(formula):
    with pytest.raises(ValueError, match=r"formula|derived"):
        Schema(3, levels={2: ["a", "b"]}, formulas=[formula])


def test_a_ratio_is_found(model):
    assert "ratio(debt, income)" in model.derived_features_
    plain = bocage.AutoBoostRegressor(arithmetic=False).fit(X[TRAIN], y[TRAIN])
    assert plain.derived_features_ == [] and error(model) < 0.7 * error(plain)


def test_a_slanted_direction_is_found():
    table = np.random.default_rng(1).normal(size=(3000, 3))
    fitted = bocage.AutoBoostRegressor(effort="thorough").fit(table, np.tanh(table @ [3, -2, 1]))
    assert any(name.startswith("projection[") for name in fitted.derived_features_)


@pytest.mark.parametrize(
    ("options", "has_any"),
    [
        ({"effort": "quick"}, False),
        ({"effort": "quick", "arithmetic": True}, True),
        ({"category_statistics": False}, False),
        ({"category_statistics": False, "arithmetic": True}, True),
    ],
)
def test_arithmetic_follows_the_other_parameters_unless_it_is_set(options, has_any):
    assert bool(bocage.AutoBoostRegressor(**options).fit(X, y).derived_features_) == has_any


def test_every_form_of_a_row_and_of_the_model_gives_one_answer(model, tmp_path):
    rows = X[TEST].mask(RNG.random((1000, 4)) < 0.1).mask(RNG.random((1000, 4)) < 0.1, 0)
    expected, file = model.predict(rows), io.BytesIO()
    model.save(file)
    assert_array_equal(bocage.load(io.BytesIO(file.getvalue())).predict(rows), expected)
    assert [model.predict(row)[0] for row in rows[:40].to_dict("records")] == list(expected[:40])
    assert [model.model_.predict(row[None])[0] for row in rows.values[:40]] == list(expected[:40])
    assert_array_equal(model.model_.predict(sparse.csr_array(rows)), expected)
    assert_allclose(model.shap_values(rows).sum(axis=1) + model.expected_value_, expected)

    model.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (found,) = session.run(None, {"X": rows.to_numpy(np.float32)})
    assert_allclose(found[:, 0], expected, atol=1e-5)


def test_the_threads_and_the_form_of_the_table_do_not_change_the_model():
    one, three = (bocage.AutoBoostRegressor(n_jobs=n).fit(X.values, y) for n in (1, 3))
    assert one.derived_features_ and model_bytes(one) == model_bytes(three)
    of_sparse = bocage.AutoBoostRegressor().fit(sparse.csr_array(X), y)
    assert_array_equal(of_sparse.predict(X.values), one.predict(X.values))


def test_constraints_limit_what_is_combined():
    rising = bocage.AutoBoostRegressor(monotone_constraints={"age": 1}).fit(X, y)
    assert rising.derived_features_ and "age" not in str(rising.derived_features_)
    apart = bocage.AutoBoostRegressor(interaction_constraints=[[0, 2], [1, 3]]).fit(X, y)
    assert {*apart.model_.schema.derived.sources} <= {(0, 2), (1, 3)}


def test_a_column_in_the_order_of_the_rows_is_left_alone():
    fitted = bocage.AutoBoostRegressor().fit(X.assign(day=X.index // 7), y * X.index)
    assert fitted.derived_features_ and "day" not in str(fitted.derived_features_)


def test_among_many_columns_of_noise_it_finds_nothing(monkeypatch):
    monkeypatch.undo()  # this is about the real recipe's accuracy
    random = np.random.default_rng(2)
    table, noise = random.normal(size=(2600, 60)), random.normal(size=2600)
    fitted = bocage.AutoBoostRegressor().fit(table[:600], noise[:600])
    assert np.std(fitted.predict(table[600:]) - noise[600:]) < 1.01 * noise[600:].std()
