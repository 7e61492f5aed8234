"""What the engine sees of a frame, whichever library held it and however its columns are typed."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from bocage import LGBMRegressor, _core
from bocage.data import infer_schema, take_rows

NAN = np.nan
NOON = dt.datetime(2024, 1, 31, 12, 0, 0, 250_000)
NOON_SECONDS = 1_706_702_400.25
PLUS_ONE = dt.timezone(dt.timedelta(hours=1))

# Three values of each type, and the numbers that they should become.
TYPES = {
    "float": ([0.5, None, -np.inf], [0.5, NAN, -np.inf]),
    "integer": ([3, 1, 2], [3, 1, 2]),
    "nullable": ([3, None, 2], [3, NAN, 2]),
    "huge": ([2**60 + 1, None, 2**60], [1, NAN, 0]),
    "flag": ([True, False, True], [1, 0, 1]),
    "nullable flag": ([True, None, False], [1, NAN, 0]),
    "text": (["oslo", None, "bern"], [1, -1, 0]),
    "date": ([dt.date(1970, 1, 2), None, dt.date(1969, 12, 31)], [86_400, NAN, -86_400]),
    "datetime": ([NOON, None, NOON], [NOON_SECONDS, NAN, NOON_SECONDS]),
    "zoned": ([NOON.replace(tzinfo=PLUS_ONE), None, None], [NOON_SECONDS - 3600, NAN, NAN]),
    "duration": ([dt.timedelta(minutes=1), None, dt.timedelta(seconds=-0.5)], [60, NAN, -0.5]),
    "time": ([dt.time(1, 0), None, dt.time(0, 0, 1)], [3600, NAN, 1]),
    "decimal": ([Decimal("1234567.89"), None, Decimal("-0.07")], [1234567.89, NAN, -0.07]),
    "huge decimal": ([Decimal(2**60), None, Decimal(2**60 + 1)], [0, NAN, 1]),
    "empty": ([None, None, None], [NAN, NAN, NAN]),
}


def nullable_pandas(columns):
    types = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    types |= {pa.float64(): pd.Float64Dtype(), pa.string(): pd.StringDtype("python")}
    return pa.table(columns).to_pandas(types_mapper=types.get)


def chunked_arrow(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:0], table[:1], table[1:]])


LIBRARIES = {
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": nullable_pandas,
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": chunked_arrow,
    "arrow batch": pa.record_batch,
    "arrow views": lambda columns: pl.DataFrame(columns).to_arrow(
        compat_level=pl.CompatLevel.newest()
    ),
}


def typed_columns(repeats=1):
    columns = {name: values * repeats for name, (values, _) in TYPES.items()}
    return columns, np.column_stack([numbers * repeats for _, numbers in TYPES.values()])


def seen(schema, X):
    """The engine's numbers, with a categorical feature's two spellings of missing made one."""
    cells = schema.table(X).to_array()
    return np.where(np.isnan(cells) & (schema.categories > 0), -1, cells)


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_type_gives_the_same_numbers_in_every_library(library, repeats):
    columns, expected = typed_columns(repeats)
    schema, table = infer_schema(LIBRARIES[library](columns))
    assert schema.names == tuple(TYPES)
    assert_array_equal(table.to_array(), expected)
    for other in LIBRARIES.values():
        assert_array_equal(seen(schema, other(columns)), expected)


@pytest.mark.parametrize("library", LIBRARIES)
def test_one_row_and_no_rows_are_read_like_many(library):
    columns, expected = typed_columns()
    frame = LIBRARIES[library](columns)
    schema, _ = infer_schema(frame)
    for row in range(3):
        assert_array_equal(seen(schema, frame[row : row + 1]), expected[[row]])
        cells = {name: values[row] for name, values in reversed(columns.items())}
        assert_array_equal(seen(schema, cells | {"unused": []}), expected[[row]])
    assert seen(schema, frame[:0]).shape == (0, len(TYPES))


@pytest.mark.parametrize("library", LIBRARIES)
def test_rows_are_taken_by_position(library):
    columns, expected = typed_columns()
    frame = LIBRARIES[library](columns)
    index = np.array([2, 2, 0])
    assert_array_equal(seen(infer_schema(frame)[0], take_rows(frame, index)), expected[index])


def categoricals(values, levels):
    codes = [None if value is None else levels.index(value) for value in values]
    half = len(values) // 2
    yield pd.DataFrame({"c": pd.Categorical(values, levels)})
    yield pl.DataFrame({"c": pl.Series(values, dtype=pl.Categorical)})
    yield pl.DataFrame({"c": pl.Series(values, dtype=pl.Categorical)}).to_arrow(
        compat_level=pl.CompatLevel.newest()
    )
    yield pa.table({"c": pa.DictionaryArray.from_arrays(pa.array(codes, pa.uint16()), levels)})
    parts = [pa.array(part).dictionary_encode() for part in (values[:half], values[half:])]
    yield pa.table({"c": pa.chunked_array(parts)})
    parts = [pa.array(part).dictionary_encode("encode") for part in (values[:half], values[half:])]
    yield pa.table({"c": pa.chunked_array(parts)})


def ordered_categoricals(values, levels):
    yield pd.DataFrame({"c": pd.Categorical(values, levels, ordered=True)})
    yield (enum := pl.DataFrame({"c": pl.Series(values, dtype=pl.Enum(levels))}))
    yield enum.to_arrow(compat_level=pl.CompatLevel.newest())
    yield pa.Table.from_pandas(pd.DataFrame({"c": pd.Categorical(values, levels, ordered=True)}))


@pytest.mark.parametrize(("repeats", "unused"), [(1, 1), (400, 1), (1, 250)])
def test_an_ordered_type_gives_all_its_levels_in_its_order(repeats, unused):
    values = ["oslo", None, "bern", "lima"] * repeats
    levels = ["oslo", *(f"unused {i}" for i in range(unused)), "lima", "bern"]
    for frame in ordered_categoricals(values, levels):
        schema, table = infer_schema(frame)
        assert schema.levels[0].tolist() == levels
        assert_array_equal(table.to_array().ravel(), [0, NAN, unused + 2, unused + 1] * repeats)
        assert_array_equal(seen(schema, [["unused 0"], ["new"]]), [[1], [NAN]])
        assert infer_schema(frame, ["c"])[0].categories.tolist() == [3]


def test_an_enum_of_more_levels_than_bins_is_split_by_sets():
    names = [f"shop {number}" for number in range(300)]
    frame = pl.DataFrame({"c": pl.Series(names * 2, dtype=pl.Enum(names))})
    assert infer_schema(frame)[0].categories.tolist() == [300]


@pytest.mark.parametrize("width", [32, 64, 128, 256])
def test_arrow_decimals_of_every_width_are_numbers(width):
    column = pa.array([Decimal("0.10"), None], getattr(pa, f"decimal{width}")(5, 2))
    assert_array_equal(infer_schema(pa.table({"c": column}))[1].to_array(), [[0.1], [NAN]])


@pytest.mark.parametrize(("repeats", "unused"), [(1, 1), (400, 1), (1, 500)])
def test_levels_are_those_that_occur_in_order_of_value(repeats, unused):
    values = ["oslo", None, "bern", "lima"] * repeats
    levels = ["oslo", *(f"unused {i}" for i in range(unused)), "lima", "bern"]
    for frame in categoricals(values, levels):
        schema, table = infer_schema(frame)
        assert schema.levels[0].tolist() == ["bern", "lima", "oslo"]
        assert_array_equal(table.to_array().ravel(), [2, -1, 0, 1] * repeats)
        assert_array_equal(seen(schema, frame[2:3]), [[0]])


def test_the_rarest_levels_beyond_the_limit_are_missing():
    ids = np.random.default_rng(0).permutation(_core.MAX_CATEGORIES + 10)
    values = [f"{number:06}" for number in ids] * 2 + ["zz"] * 3
    schema, table = infer_schema(pl.DataFrame({"id": values}))
    assert schema.levels[0].tolist() == [*sorted({*values})[: _core.MAX_CATEGORIES - 1], "zz"]
    codes = table.to_array()[: len(ids), 0].clip(min=-1)
    assert_array_equal(codes, np.where(ids < _core.MAX_CATEGORIES - 1, ids, -1))


def test_numeric_levels_are_matched_by_value_in_any_type():
    schema, _ = infer_schema(pd.DataFrame({"c": pd.Categorical([30, -5, 10], [30, 10, -5])}))
    for X in (np.array([[10], [30], [7]]), pl.DataFrame({"c": [10.0, 30.0, None]})):
        assert_array_equal(seen(schema, X).ravel().clip(min=-1), [1, 2, -1])
    assert_array_equal(seen(schema, {"c": -5.0}), [[0]])


def test_intervals_periods_and_sparse_columns_of_pandas():
    frame = pd.DataFrame(
        {
            "band": pd.cut([1, 7, 20], [0, 5, 10]),
            "month": pd.PeriodIndex(["1970-01", "1970-02", None], freq="M"),
            "sparse": pd.arrays.SparseArray([0, 0, 2.5], fill_value=0),
            "day": pd.Categorical(pd.to_datetime(["2024-01-02", "2024-01-01", None])),
        }
    )
    schema, table = infer_schema(frame)
    expected = np.array([[0, 0, 0, 1], [1, 31 * 86_400, 0, 0], [NAN, NAN, 2.5, -1]])
    assert_array_equal(table.to_array(), expected)
    assert_array_equal(np.vstack([seen(schema, frame[i : i + 1]) for i in range(3)]), expected)


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_an_instant_is_the_same_in_any_unit_and_zone(unit):
    times = pd.Series(pd.to_datetime([1_706_702_400_123, -1_234_567], unit="ms", utc=True))
    schema, table = infer_schema(pd.DataFrame({"t": times}))
    moved = pd.DataFrame({"t": times.dt.tz_convert("Asia/Tokyo").dt.as_unit(unit)})
    for frame in (moved, pl.from_pandas(moved), pa.table(moved)):
        assert_array_equal(seen(schema, frame), table.to_array())


def test_nanoseconds_are_told_apart():
    frame = pd.DataFrame({"t": pd.to_datetime(1_706_702_400 * 10**9 + np.arange(3))})
    schema, table = infer_schema(frame)
    assert_array_equal(table.to_array().ravel(), [0, 1e-9, 2e-9])
    assert_array_equal(seen(schema, pl.from_pandas(frame)[1:2]), [[1e-9]])


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_that_cannot_be_a_feature_is_named(make):
    for values in ([[1], [2]], [{"a": 1}, {"a": 2}], [b"a", b"b"]):
        frame = make({"fine": [1, 2], "tags": values})
        with pytest.raises(ValueError, match="Column 'tags' holds values of type"):
            infer_schema(frame)
        assert_array_equal(seen(infer_schema(make({"fine": [1, 2]}))[0], frame), [[1], [2]])


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        (1.5, "1.5", "held numbers during fit but now holds text, such as '1.5'"),
        ("a", 1, "held text during fit but now holds numbers"),
        (NOON, 1.0, "held dates or times without a zone during fit but now holds numbers"),
        (NOON, NOON.replace(tzinfo=dt.UTC), "held dates .* now holds times with a zone"),
        (1.0, dt.timedelta(1), "held numbers during fit but now holds durations"),
    ],
)
def test_a_column_that_changed_its_kind_is_named(fitted, given, message, rows):
    schema, _ = infer_schema(pd.DataFrame({"x": [fitted]}))
    for make in (pd.DataFrame, pl.DataFrame, pa.table, lambda columns: {"x": given}):
        with pytest.raises(ValueError, match=f"Column 'x' {message}"):
            schema.table(make({"x": [given] * rows}))


def test_a_column_of_mixed_objects_is_named():
    with pytest.raises(ValueError, match=r"Column 'zip' mixes numbers \(1\) with text \('1'\)"):
        infer_schema(pd.DataFrame({"zip": [1, "1"]}))


def test_a_column_may_be_empty_at_fit_or_at_prediction():
    schema, _ = infer_schema(pd.DataFrame({"n": [1], "text": ["a"], "t": [NOON], "none": [NAN]}))
    later = pd.DataFrame({"n": [None] * 2, "text": NAN, "t": NAN, "none": ["a", "b"]})
    assert_array_equal(seen(schema, later), [[NAN, -1, NAN, NAN]] * 2)


def test_numbered_columns_are_matched_by_their_numbers():
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]])
    schema, table = infer_schema(frame)
    assert schema.names is None
    assert_array_equal(seen(schema, frame[[2, 0, 1]]), table.to_array())


def test_a_repeated_name_is_refused():
    twice = pd.DataFrame([[1, 2]], columns=["a", "a"])
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        infer_schema(twice)
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        infer_schema(pd.DataFrame({"a": [1]}))[0].table(twice)


def test_a_lazy_frame_is_refused():
    with pytest.raises(ValueError, match="Collect it first"):
        infer_schema(pl.LazyFrame({"a": [1]}))


def test_numeric_columns_are_not_copied():
    values = np.zeros(5)
    frames = [pd.DataFrame({"a": values}, copy=False), pl.DataFrame({"a": values})]
    tables = [infer_schema(frame)[1] for frame in (*frames, pa.table({"a": values}))]
    values[2] = 7
    assert [table.to_array()[2, 0] for table in tables] == [7, 7, 7]


@pytest.mark.parametrize("fitted", ["float32", "float64"])
def test_fractional_levels_match_in_either_precision(fitted):
    doses, y = np.tile([0.1, 0.2, 0.7], 50), np.tile([1.0, 5.0, 3.0], 50)
    model = LGBMRegressor(categorical_feature=[0]).fit(doses.astype(fitted)[:, None], y)
    for given in (doses, doses.astype("float32"), doses.astype("float32").astype("float64")):
        np.testing.assert_allclose(model.predict(given[:, None]), y, atol=1e-3)
        assert model.predict({0: given[1]}) == pytest.approx(5, abs=1e-3)


def test_levels_that_float32_confuses_stay_unseen():
    levels = np.tile([0.5, 0.1, 0.1 + 1e-12, 2.0**24 + 1], 50)
    model = LGBMRegressor(categorical_feature=[0]).fit(levels[:, None], np.arange(200) % 4)
    unseen = model.predict(np.array([[0.1], [2.0**24]], dtype="float32"))
    assert_array_equal(unseen, model.predict([[NAN], [NAN]]))
