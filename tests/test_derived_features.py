"""AutoBoost's calendar parts and words, against pandas and plain Python; and their ONNX form."""

import datetime as dt
import io
import pickle
import re

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bocage
from bocage.auto.dates import date_formulas
from bocage.auto.vocabulary import text_columns
from bocage.data import Schema, infer_schema
from bocage.io.onnx_derived import formula_column, word_columns
from bocage.io.onnx_graph import Graph

pytestmark = pytest.mark.usefixtures("brief_recipe")

RNG = np.random.default_rng(0)
ROWS = 1200
WORDS = np.array("fine Awful größe ΟΔΟΣ İyi plain box 好 坏 not very".split())  # noqa: SIM905
SOLD = pd.Series(pd.to_datetime(RNG.integers(1.6e9, 1.7e9, ROWS), unit="s", utc=True))
X = pd.DataFrame(
    {
        "sold": SOLD.dt.tz_convert("America/New_York").where(RNG.random(ROWS) > 0.02),
        "listed": (SOLD - pd.to_timedelta(RNG.integers(90, size=ROWS), "D")).dt.tz_localize(None),
        "note": [" ".join(RNG.choice(WORDS, 4)) + f", order {row}" for row in range(ROWS)],
        "shop": pd.Categorical(RNG.integers(100, size=ROWS)).rename_categories(str),
        "price": RNG.normal(size=ROWS),
    }
)
X.loc[::40, ["note", "shop"]] = None
SIGNAL = (
    2.0 * (X["sold"].dt.hour < 9)
    + (X["sold"].dt.day_of_week > 4)
    + (SOLD.dt.tz_localize(None) - X["listed"]).dt.days / 45
    + 2 * X["note"].str.contains("Awful", na=False)
    - 2 * X["note"].str.contains("好", na=False)
    + RNG.normal(size=101)[X["shop"].cat.codes]
).to_numpy(float)
y = SIGNAL + RNG.normal(0, 0.1, ROWS)
TRAIN, TEST = slice(900), slice(900, None)


@pytest.fixture
def model():
    return bocage.AutoBoostRegressor().fit(X[TRAIN], y[TRAIN])


def seconds(times):
    return (times - pd.Timestamp(0, tz=times.dt.tz)).dt.total_seconds().to_numpy()[:, np.newaxis]


def run(graph, tensors, **inputs):
    graph.output("found", graph.concat(tensors), np.float64, [len(tensors)])
    session = onnxruntime.InferenceSession(graph.finished("test").SerializeToString())
    return session.run(None, inputs)[0]


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_calendar_parts_are_those_of_the_columns_own_zone(zone):
    first = 0 if zone else -9e9
    hourly = np.arange(1.6e9, 1.6e9 + 400 * 86400, 1800) // 1800 * 1800  # meets every clock change
    times = pd.Series(pd.to_datetime([*RNG.integers(first, 2.1e9, 3000), *hourly, None], unit="s"))
    times = times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times
    frame, part = times.to_frame("at"), times.dt
    schema, table = infer_schema(frame)
    schema = schema.replaced(formulas=date_formulas(schema, frame, table))
    hour = part.hour + part.minute / 60 + part.second / 3600
    expected = np.c_[hour, part.day_of_week, part.day, 100 * part.month + part.day]
    found = schema.table(frame).to_array()[:, 1:]
    assert_allclose(found, expected, rtol=1e-6)

    graph = Graph()
    given = graph.input("X", np.float64, [1])
    columns = [formula_column(graph, each, given) for each in schema.formulas.items]
    assert_array_equal(run(graph, columns, X=seconds(times)), found)


def test_words_are_found_in_any_script_and_onnx_finds_the_same():
    alphabet = [*"aAbİiΣσς é,-\n好坏😀", "aa", " b"]  # noqa: RUF001
    texts = ["".join(RNG.choice(alphabet, size)) for size in RNG.integers(0, 9, 3000)]
    terms = ["a", "aa", "b a", "i", "σ", "aσ", "é", "好", "好 坏", "a 好", "😀 b"]  # noqa: RUF001
    schema = Schema(1, ["text"], {0: []}, {0: "TEXT"}, words=[(0, terms)])
    found = schema.table(pd.DataFrame({"text": texts})).to_array()[:, 1:]

    def terms_of(text):
        lower = text.replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001
        words = re.findall(r"[好坏😀]|[^好坏😀 ,\n-]+", lower)
        return {*words, *map(" ".join, zip(words, words[1:], strict=False))}  # noqa: RUF007

    assert_array_equal(found, [[term in each for term in terms] for each in map(terms_of, texts)])
    assert found.any(axis=0).all()
    graph = Graph()
    columns = word_columns(graph, schema, {0: graph.input("text", object, [1])})
    assert_array_equal(run(graph, columns, text=np.array(texts, object)[:, np.newaxis]), found)


def test_dates_and_words_are_learned_and_listed(model):
    blind = bocage.AutoBoostRegressor(dates_and_words=False).fit(X[TRAIN], y[TRAIN])
    errors = [np.std(each.predict(X[TEST]) - y[TEST]) for each in (model, blind)]
    assert errors[0] < errors[1] / 2
    expected = {"hour(sold)", "days_between(listed, sold)", "has[awful](note)", "has[好](note)"}
    assert expected <= set(model.derived_features_)
    split = set(model.trees_to_dataframe()["feature"].dropna())
    assert set(model.derived_features_) == split - set(X)
    assert not any("order 1" in name for name in model.derived_features_)


def test_every_form_of_a_row_and_of_the_model_gives_one_answer(model):
    rows, expected = X[TEST], model.predict(X[TEST])
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    in_utc = rows.assign(sold=rows["sold"].dt.tz_convert("UTC"))
    for form in records, pl.from_pandas(rows), in_utc, rows.iloc[:, ::-1]:
        assert_array_equal(model.predict(form), expected)
    assert [model.predict(row)[0] for row in records[:45]] == list(expected[:45])
    model.save(file := io.BytesIO())
    for twin in bocage.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model)):
        assert_array_equal(twin.predict(rows), expected)
    from_polars = bocage.AutoBoostRegressor(n_jobs=1).fit(pl.from_pandas(X[TRAIN]), y[TRAIN])
    assert_array_equal(from_polars.predict(rows), expected)


def test_explanations_are_of_the_users_columns(model):
    rows, expected = X[TEST][:30], model.predict(X[TEST][:30])
    assert_allclose(model.shap_values(rows).sum(axis=1) + model.expected_value_, expected)
    values = model.shap_values(rows, background=X[:20])
    assert_allclose(values.sum(axis=1) + model.predict(X[:20]).mean(), expected)
    assert model.feature_importances_.shape == (5,) and model.feature_importances_[2] > 0.2


def test_onnx_agrees_on_dates_words_and_statistics(model, tmp_path):
    assert any(name.startswith("effect") for name in model.derived_features_)
    model.export(tmp_path / "model.onnx")
    rows = X[TEST].astype({"shop": object})
    rows.iloc[1:9, 3] = "a new shop"
    inputs = {name: seconds(rows[name]) for name in ("sold", "listed")}
    inputs |= {name: rows[[name]].fillna("").to_numpy(object) for name in ("note", "shop")}
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (found,) = session.run(None, {**inputs, "price": rows[["price"]].to_numpy()})
    assert_allclose(found[:, 0], model.predict(rows), atol=1e-8)
    for options, message in ({"dtype": "float32"}, "dates"), ({"format": "lightgbm"}, "ONNX"):
        with pytest.raises(ValueError, match=message):
            model.export(tmp_path / "model.onnx", **options)


def test_onnx_agrees_on_statistics_of_pairs_of_numbered_levels(tmp_path):
    codes = RNG.integers(0, 40, (9000, 2)).astype(np.float32)
    target = RNG.normal(size=(40, 40))[tuple(codes.T.astype(int))]
    codes[::50, 0] = np.nan
    fitted = bocage.AutoBoostRegressor(categorical_features=[0, 1]).fit(codes, target)
    assert "effect(x0, x1)" in fitted.derived_features_
    fitted.export(tmp_path / "model.onnx")
    codes[1::7, 1] = 99
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"X": codes})
    assert_allclose(found[:, 0], fitted.predict(codes), atol=1e-5)


def test_constraints_limit_what_is_derived():
    apart = bocage.AutoBoostRegressor(interaction_constraints=[["sold", "note"]]).fit(X, y)
    assert not any("between" in name for name in apart.derived_features_)
    rising = bocage.AutoBoostRegressor(monotone_constraints={"sold": 1}).fit(X, y)
    later = X.assign(sold=X["sold"] + dt.timedelta(hours=7))
    assert (rising.predict(later) >= rising.predict(X)).all()


def test_text_features_names_the_free_text():
    none = bocage.AutoBoostRegressor(text_features=[]).fit(X, y)
    assert not any(name.startswith("has") for name in none.derived_features_)
    with pytest.raises(ValueError, match=r"price.*does not hold text"):
        bocage.AutoBoostRegressor(text_features=["price"]).fit(X, y)


def test_on_noise_they_cost_next_to_nothing(monkeypatch):
    monkeypatch.undo()  # this is about the real recipe's accuracy
    noise = np.random.default_rng(1).normal(size=ROWS)
    fitted = bocage.AutoBoostRegressor().fit(X[TRAIN], noise[TRAIN])
    assert np.std(fitted.predict(X[TEST]) - noise[TEST]) < 1.01 * noise[TEST].std()


def test_metric_chooses_what_the_trials_are_judged_by():
    fitted = bocage.AutoBoostClassifier(metric="auc").fit(X, y > 2)
    assert list(fitted.evals_result_["validation"]) == ["auc"]
    assert fitted.best_score_["validation"]["auc"] > 0.9
    with pytest.raises(ValueError, match="metric must name"):
        bocage.AutoBoostClassifier(metric="profit").fit(X, y > 2)


def test_every_form_of_a_zone_gives_one_model():
    frame = X[["sold"]].dropna()[:300]
    target = 1.0 * (frame["sold"].dt.hour < 9)
    expected = bocage.AutoBoostRegressor().fit(frame, target).predict(frame)
    by_dateutil = frame.assign(sold=frame["sold"].dt.tz_convert("dateutil/America/New_York"))
    for form in frame.to_dict("records"), by_dateutil, pl.from_pandas(frame).to_arrow():
        assert_array_equal(bocage.AutoBoostRegressor().fit(form, target).predict(form), expected)


def test_a_placeholder_in_the_year_1_hides_no_zone():
    times = pl.Series(
        "at", [dt.datetime(year, 1, 1, year % 2, tzinfo=dt.UTC) for year in (1, 2024)]
    )
    frame = times.dt.convert_time_zone("America/New_York").to_frame()
    schema, table = infer_schema(frame)
    schema = schema.replaced(formulas=date_formulas(schema, frame, table))
    assert schema.table(frame).to_array()[1, 1] == 19


def test_nanoseconds_keep_their_calendar_in_every_split_and_in_onnx(tmp_path):
    ticks = np.random.default_rng(0).integers(17 * 10**17, 173 * 10**16, 600)
    times = pd.Series(pd.to_datetime(ticks, utc=True)).dt.tz_convert("Europe/Paris")
    frame, target = times.to_frame("at"), 1.0 * (times.dt.day_of_week == 6)
    model = bocage.AutoBoostRegressor().fit(frame, target + 1e-3 * (ticks > np.median(ticks)))
    assert model.best_score_["validation"]["l2"] < 1e-3
    model.export(tmp_path / "model.onnx")
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {"X": seconds(times)}
    )
    assert_allclose(found[:, 0], model.predict(frame), atol=1e-8)

    schema, table = infer_schema(frame)
    formulas = date_formulas(schema, frame, table)
    origins = {0: schema.origins[0] + 40_000}
    moved = [each.rebased(schema.origins, origins) for each in formulas]
    found = schema.replaced(origins=origins, formulas=moved).table(frame).to_array()
    assert_array_equal(found[:, 2], times.dt.day_of_week)


def test_onnx_tells_missing_text_from_the_empty_level(tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(40, size=(9000, 2))
    levels = np.array(["", None, *(f"n{at}" for at in range(38))], dtype=object)
    frame = pd.DataFrame(levels[codes], columns=["shop", "item"])
    model = bocage.AutoBoostRegressor().fit(frame, rng.normal(size=(40, 40))[tuple(codes.T)])
    assert "effect(shop, item)" in model.derived_features_
    model.export(tmp_path / "model.onnx")
    inputs = {name: frame[[name]].fillna("\uffff").to_numpy(object) for name in frame}
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    assert_allclose(found[:, 0], model.predict(frame), atol=1e-5)


def test_blocks_of_texts_give_the_same_flags(model, monkeypatch):
    expected = model.predict(X)
    monkeypatch.setattr("bocage.data.words._BLOCK_ROWS", 7)
    assert_array_equal(model.predict(X), expected)


def test_idle_dates_and_words_are_dropped_from_repeated_rows(monkeypatch):
    monkeypatch.setattr("bocage.auto.recipe.MOST_SPLITS", 5)
    rows = np.repeat(np.arange(400), 3)
    target = X["price"].to_numpy() + np.random.default_rng(0).normal(size=ROWS)
    fitted = bocage.AutoBoostRegressor().fit(X.iloc[rows], target[rows])
    assert not any(each["readings"] for each in fitted.members_)


def test_text_that_there_is_no_time_for_is_read_only_if_named():
    schema, _ = infer_schema(X)
    assert text_columns(schema, X, None, np.inf) == text_columns(schema, X, ["note"], -1) == [2]
    assert text_columns(schema, X, None, -1) == []
