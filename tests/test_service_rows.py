"""Rows as services hold them give what the same rows give in a frame."""

import datetime as dt
import json
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bocage


def orders(rows=400, seed=0):
    random = np.random.default_rng(seed)
    days = pd.to_timedelta(random.integers(0, 300, rows), unit="D")
    X = pd.DataFrame(
        {
            "price": random.normal(size=rows).round(3),
            "items": random.integers(0, 9, rows),
            "city": random.choice(["bern", "lima", "oslo"], rows),
            "size": pd.Categorical(random.choice(["s", "m", "l"], rows), ["s", "m", "l"], True),
            "gift": random.random(rows) < 0.5,
            "day": pd.Timestamp("2024-01-01") + days,
            "paid": pd.Timestamp("2024-01-01 08:30", tz="Asia/Tokyo") + days[::-1],
            "wait": pd.to_timedelta(random.integers(-9000, 200_000, rows), unit="s"),
        }
    )
    y = X.rank(numeric_only=False).sum(axis=1) / rows
    return X.mask(random.random(X.shape) < 0.05 * (X.columns != "gift")), y


@pytest.fixture(scope="module")
def fitted():
    X, y = orders()
    return bocage.LGBMRegressor(n_estimators=30, min_child_samples=3).fit(X, y), X


def from_json(X):
    return json.loads(X.to_json(orient="records", date_format="iso"))


def test_every_family_reads_a_list_of_dicts(family):
    X, y = orders()
    model = family.regressor(n_estimators=5).fit(X, y)
    assert_array_equal(model.predict(X.to_dict("records")), model.predict(X))


def test_values_straight_from_json_alone_and_together(fitted):
    model, X = fitted
    assert (model.feature_importances_ > 0).all()
    rows = from_json(X)
    assert_array_equal(model.predict(rows), model.predict(X))
    assert_array_equal([model.predict(row)[0] for row in rows[:60]], model.predict(X[:60]))


def test_a_row_does_not_depend_on_the_types_and_orders_in_its_batch(fitted):
    model, X = fitted
    spellings = zip(from_json(X[:50]), X.to_dict("records"), strict=False)
    rows = [row for pair in spellings for row in pair]
    rows[1] = dict(reversed(rows[1].items()), note=["ignored"])
    rows[2] = MappingProxyType(rows[2] | {"city": " LIMA", "day": dt.date(2024, 5, 1)})
    rows[3] |= {"city": "cairo", "size": "xl", "items": 2.5}
    rows[4] = X.iloc[2]
    assert_array_equal(model.predict(rows), [model.predict(row)[0] for row in rows])


@pytest.mark.parametrize("kind", ["int64", "category"])
def test_a_huge_number_does_not_round_the_ids_in_its_batch(kind):
    ids = 2**60 + np.arange(400) % 4
    model = bocage.LGBMRegressor().fit(pd.DataFrame({"id": ids}).astype(kind), ids % 4)
    rows = [{"id": each} for each in (2**60 + 3, 10**30, 10**30 + 1, -(2**63) - 1, 2**63, None)]
    assert_array_equal(model.predict(rows), [model.predict(row)[0] for row in rows])
    assert model.predict(rows)[0] == pytest.approx(3, abs=0.01)
    decimals = [{"id": Decimal(2**60 + 3)}, {"id": Decimal("0.5")}]
    assert model.predict(decimals)[0] == model.predict(rows)[0]


def test_the_last_date_stays_last_beside_nanoseconds_and_in_any_zone():
    days = pd.date_range("2024-01-01", periods=400)
    model = bocage.LGBMRegressor().fit(pd.DataFrame({"end": days}), range(400))
    for make in (pd.Timestamp, np.datetime64):
        rows = [{"end": make("9999-12-31")}, {"end": make("2024-01-01T00:00:00.000000001")}]
        assert_array_equal(model.predict(rows), model.predict([[days[-1]], [days[0]]]))
    model.fit(pd.DataFrame({"end": days.tz_localize("UTC")}), range(400))
    never = dt.datetime.max.replace(tzinfo=dt.timezone(dt.timedelta(hours=-5)))
    assert model.predict({"end": never}) == model.predict({"end": "2030-01-01T00:00Z"})


def test_a_pandas_row_is_one_row(fitted):
    model, X = fitted
    assert_array_equal(
        [model.predict(row)[0] for _, row in X[:30].iterrows()], model.predict(X[:30])
    )
    assert model.predict(X.iloc[7, ::-1], offset=1) == pytest.approx(model.predict(X[7:8]) + 1)
    with pytest.raises(ValueError, match="2 columns named 'price'"):
        model.predict(pd.concat([X.iloc[0], X.iloc[1, :1]]))
    with pytest.raises(ValueError, match="Reshape"):
        model.predict(X["price"])


def test_named_tuples_and_a_column_of_dicts_are_read_by_name(fitted):
    model, X = fitted
    rows = list(X.iloc[:30, ::-1].itertuples())
    assert_array_equal(model.predict(rows), model.predict(X[:30]))
    assert_array_equal(model.predict(rows[4]), model.predict(X[4:5]))
    renamed = list(X[:30].add_prefix("my ").itertuples(index=False))  # to _0, _1 and so on
    assert_array_equal(model.predict(renamed), model.predict(X[:30]))
    assert_array_equal(model.predict(pd.Series(from_json(X))), model.predict(X))


def test_what_is_nearly_rows_is_not_told_to_reshape(fitted):
    model, X = fitted
    rows = from_json(X[:2])
    for given, message in [
        (json.dumps(rows), "json.loads"),
        (iter(rows), r"list\(X\)"),
        ([None, *rows], "Row 0 of X is a NoneType"),
        ({}, "lacks columns.*'price'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(given)


def test_no_rows_give_no_predictions(fitted):
    assert fitted[0].predict([]).shape == (0,)


def test_a_fit_on_dicts_is_the_fit_on_their_frame():
    X, y = orders()
    X = X.drop(columns="size")  # whose order a dict does not hold
    model = bocage.LGBMRegressor(n_estimators=5, validation=0.2)
    expected = model.fit(X, y).predict(X)
    assert_array_equal(model.fit(X.to_dict("records"), y).predict(X), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price": "1.5"}, "'price' held numbers during fit but now holds text"),
        ({"price": [1]}, "'price' holds values of type list"),
        ({"items": 10**400}, "'items' holds an integer too large"),
        ({"city": 3}, "'city' held text during fit but now holds numbers"),
        ({"day": "01/02/2024"}, "'day' held dates"),
        ({"day": "2024-02-30"}, "'day' holds a date that does not exist"),
        ({"day": 1704067200000}, "'day' held dates .* now holds numbers"),
        ({"paid": "2024-01-01T08:00"}, "'paid' (held|mixes) times with a zone"),
        ({"wait": "P1M"}, "'wait' held durations"),
        ({"wait": "P99999999999999999D"}, "'wait' held durations"),
    ],
)
def test_a_bad_value_names_its_column_alone_and_in_a_list(fitted, change, message):
    model, X = fitted
    good, bad = from_json(X[:2])
    for rows in (bad | change, [good, bad | change]):
        with pytest.raises(ValueError, match=message):
            model.predict(rows)


def test_a_key_that_one_row_lacks_is_not_taken_for_missing(fitted):
    model, X = fitted
    rows = from_json(X[:3])
    del rows[2]["city"]
    with pytest.raises(ValueError, match="'city' is not in row 2"):
        model.predict(rows)
    with pytest.raises(ValueError, match="Row 1 of X is a list"):
        model.predict([rows[0], list(rows[1].values())])


def test_a_model_without_names_needs_one_order_of_keys():
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = bocage.XGBRegressor(n_estimators=3).fit(X, X[:, 0])
    assert_array_equal(model.predict([{"a": a, "b": b} for a, b in X]), model.predict(X))
    with pytest.raises(ValueError, match="by position"):
        model.predict([{"a": 1, "b": 2}, {"b": 2, "a": 1}])


def test_times_of_day_are_read_from_text():
    times = [dt.time(hour, 30) for hour in range(24)] * 3
    X = pd.DataFrame({"at": times})
    model = bocage.RandomForestRegressor(3).fit(X, [time.hour for time in times])
    assert_array_equal(model.predict([{"at": at.isoformat()} for at in times]), model.predict(X))
