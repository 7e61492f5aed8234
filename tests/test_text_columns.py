"""Text that spells dates is read, text that spells numbers is refused, and codes stay levels."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import model_bytes
from numpy.testing import assert_array_equal

import bocage
from bocage.data import Kind, infer_schema

TIMES = pd.Series(pd.date_range("2023-12-30", periods=60, freq="37h1min1s")).mask(
    lambda times: times.index % 7 == 3
)


def frames(values):
    return [make({"c": values}) for make in (pd.DataFrame, pl.DataFrame, pa.table)]


def texts(times, form):
    return [None if pd.isna(time) else time.strftime(form) for time in times]


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (TIMES.dt.floor("D"), "%Y-%m-%d"),
        (TIMES.dt.to_period("M").dt.start_time, "%Y-%m"),
        (TIMES.dt.floor("min"), " %Y-%m-%dT%H:%M "),
        (TIMES + pd.Timedelta("5us"), "%Y-%m-%d %H:%M:%S.%f"),
        (TIMES.dt.tz_localize("UTC"), "%Y-%m-%dT%H:%M:%SZ"),
        (TIMES.dt.tz_localize("UTC").dt.tz_convert("America/St_Johns"), "%Y-%m-%d %H:%M:%S%z"),
    ],
)
def test_iso_text_is_the_times_that_it_spells(times, form):
    clean, expected = infer_schema(pd.DataFrame({"c": times}))
    for frame in frames(texts(times, form)):
        schema, table = infer_schema(frame)
        assert schema.arguments() == clean.arguments()
        for found in (table, clean.table(frame), schema.table(pd.DataFrame({"c": times}))):
            assert_array_equal(found.to_array(), expected.to_array())
    row = clean.table({"c": times[5].strftime(form)})
    assert_array_equal(row.to_array(), expected.to_array()[5:6])


def test_blank_text_among_dates_is_missing():
    schema, table = infer_schema(pd.DataFrame({"c": ["1970-01-02", "", "NaT", " "]}))
    assert_array_equal(table.to_array().ravel(), [86_400, np.nan, np.nan, np.nan])
    assert np.isnan(schema.table({"c": ""}).to_array()).all()


def test_a_far_date_is_the_same_beside_one_with_nanoseconds():
    table = infer_schema(pd.DataFrame({"c": ["9999-12-31", "2024-01-01 00:00:00.1234567"]}))[1]
    assert table.to_array()[0, 0] == np.datetime64("9999-12-31", "s").astype(int)


def test_batches_of_text_dates_give_the_model_of_the_whole():
    X, y = pd.DataFrame({"c": texts(TIMES, "%Y-%m-%d")}), np.arange(60.0)
    data = bocage.Dataset.from_batches(lambda: [(X[:4], y[:4]), (X[4:], y[4:])])
    model = bocage.XGBRegressor(n_estimators=3)
    assert model_bytes(model.fit(data)) == model_bytes(model.fit(X, y))


@pytest.mark.parametrize(
    "values",
    [
        ["12,5", "7,25", "3"],
        ["1,200.00", "950.10", "?"],
        ["1.200,00", "1 200,50", "-4"],
        ["1'200.00", "$3.50", "(12.00)", "7.5%", "1.5e-3"],
        ["1,200", "12,000,000", "950"],
        ["58.326.551.858", "58,10,100.50", "₹6,369.62", "1 636 961"],
        ["12", "640", "999", "1,800"],
        ["Wed Jan 20 16:08:26 2021", "2021-Jan-20"],
        ["20. 01. 2021", "20/Jan/2021:16:08:26"],
        ["20210120", "2021-01-20T16"],
        ["0"] * 9 + ["12.5", "7.25"],
        ["31/01/2024", "01/02/2024", "unknown"],
        ["1/2/24", "12/31/99 11:59 PM"],
        ["31.01.2024", "01.02.2024 08:00"],
        ["2024/01/31", "2024/02/01"],
        ["15 Jan 2024", "03-Feb-24", "Mon, 4 March 2024", "Apr 5th, 2024"],
        ["2024-01-31", "2024-02-01", "N/A"],
    ],
    ids=str,
)
def test_numbers_and_other_dates_as_text_are_refused_with_both_ways_out(values):
    for frame in frames(values):
        with pytest.raises(ValueError, match=r"Column 'c' holds .* Convert it to .* categorical"):
            infer_schema(frame)
        assert infer_schema(frame, ["c"])[0].kinds == {0: Kind.TEXT}
    for frame in (
        pd.DataFrame({"c": values}, dtype="category"),
        pl.DataFrame({"c": values}, {"c": pl.Categorical}),
        pa.table({"c": pa.array(values).dictionary_encode()}),
    ):
        assert infer_schema(frame)[0].kinds == {0: Kind.TEXT}


@pytest.mark.parametrize(
    "values",
    [
        ["02134", "10115", "75001"],
        ["114 55", "110 001", "560 034"],
        ["02134-1234", "1000-001", "00-950"],
        ["250.01", "428", "V27", "E888", "414"],
        ["A01.1", "J45.9", "E11.65"],
        ["250.00", "401.9", "272.4", "V58.61", "038.9"],
        ["Market 101", "Decoder 1080"],
        ["1.2.3", "4.0.10", "10.2.1"],
        ["192.168.100.200", "10.0.0.1", "172.116.254.101"],
        ["1234-05", "5678-11"],
        ["may", "june", "march"],
        ["none", "none", "none", "1.5", "2.5"],
    ],
    ids=str,
)
def test_codes_stay_categories(values):
    assert infer_schema(pd.DataFrame({"c": values}))[0].levels[0].tolist() == sorted({*values})


def test_declared_iso_dates_stay_categories():
    frame = pd.DataFrame({"c": ["2024-01-01", "2024-01-02"]})
    assert infer_schema(frame, ["c"])[0].kinds == {0: Kind.TEXT}
    assert infer_schema(frame.astype("category"))[0].kinds == {0: Kind.TEXT}


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (["01/02/2024"], "held dates during fit but now holds text, such as '01/02/2024'"),
        (["2024-02-30"], "holds a date that does not exist"),
        (["2024-02-01T10:00Z"], "held dates or times without a zone"),
        (["2024-02-01T10:00Z", "2024-02-01T10:00"], "mixes times with a zone"),
    ],
)
def test_text_that_is_not_a_date_of_the_fitted_kind_is_refused(later, message):
    schema, _ = infer_schema(pd.DataFrame({"c": TIMES}))
    with pytest.raises(ValueError, match=f"Column 'c' {message}"):
        schema.table(pd.DataFrame({"c": later}))
