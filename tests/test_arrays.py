"""What the engine sees of arrays, lists and sparse matrices, whole or in batches."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse

from bocage import _core
from bocage.data import Schema, infer_schema, schema_of, summarize
from bocage.data.levels import LevelRule

CELLS = np.array([[0, 3, 1], [2, 0, 0], [0, 5, 1], [7, 0, 4]])


def seen(X, categorical=None):
    return infer_schema(X, categorical)[1].to_array()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", [*"efdgbhiqBHIQ?O"])
def test_any_real_type_byte_order_and_stride(dtype, order):
    X = CELLS.astype(np.dtype(dtype).newbyteorder(order))
    for view in (X, np.asfortranarray(X), X[::-1, ::-2], np.broadcast_to(X[0], (3, 3)), X[:1]):
        assert_array_equal(seen(view), view.astype(float))


def test_unaligned_mapped_and_masked_arrays(tmp_path):
    records = np.zeros(len(CELLS), dtype=[("tag", "u1"), ("cells", "f8", 3)])
    records["cells"] = CELLS
    np.save(tmp_path / "cells.npy", CELLS)
    for X in (records["cells"], np.load(tmp_path / "cells.npy", mmap_mode="r"), CELLS.tolist()):
        assert_array_equal(seen(X), CELLS)
    masked = np.ma.masked_equal(CELLS, 0)
    schema, table = infer_schema(masked)
    assert_array_equal(table.to_array(), np.where(CELLS == 0, np.nan, CELLS))
    assert_array_equal(schema.table(masked[:1]).to_array(), [[np.nan, 3, 1]])


def test_each_column_of_a_list_keeps_its_own_type():
    rows = [[10, "b", 2**60 + 1, 0.5], [9, "a", 2**60, None]]
    assert_array_equal(seen(rows), [[10, 1, 1, 0.5], [9, 0, 0, np.nan]])
    assert_array_equal(seen(np.array([["b"], ["1"]])), [[1], [0]])
    assert_array_equal(seen([[2**60 + 1, 0.5], [2**60, 1.5]]), [[1, 0.5], [0, 1.5]])


@pytest.mark.parametrize("start", [np.int64(2**62), np.int64(-(2**63)), np.uint64(2**64 - 8)])
def test_close_integers_beyond_float64_are_told_apart(start):
    X = (start + np.arange(4, dtype=start.dtype)).reshape(-1, 1)
    schema, table = infer_schema(X)
    assert_array_equal(np.diff(table.to_array().ravel()), 1)
    far = np.array([[-(2**63)], [2**63 - 1]])
    expected = [[float(value - schema.origins[0])] for value in far.ravel().tolist()]
    assert_array_equal(schema.table(far).to_array(), expected)


@pytest.mark.parametrize("make", [np.array, sparse.csr_array])
def test_integers_that_would_merge_are_refused_unless_categorical(make):
    X = make(np.array([[1], [2**60], [2**60 + 1]]))
    with pytest.raises(ValueError, match=f"Column 0 holds {2**60} and {2**60 + 1}"):
        infer_schema(X)
    assert_array_equal(seen(X, [0]).ravel(), [0, 1, 2])
    assert_array_equal(seen(X[:2]).ravel(), [1, 2**60])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format_equals_its_dense_copy(form):
    for X in (sparse.csr_array(CELLS), sparse.csr_matrix(CELLS.astype(np.float32))):
        table = infer_schema(X.asformat(form))[1]
        assert table.is_sparse
        assert_array_equal(table.to_array(), CELLS)


def test_duplicates_are_summed_without_changing_the_callers_matrix():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    assert_array_equal(seen(X), [[2, 0, 5], [0, 0, 0]])
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 4], [2, 0, 2])


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [-1, 99])
def test_a_damaged_sparse_matrix_is_refused(form, index):
    X = sparse.csr_array(CELLS).asformat(form)
    (X.row if form == "coo" else X.indices)[0] = index
    with pytest.raises(ValueError, match="damaged"):
        infer_schema(X)


def test_sparse_categories_are_those_of_the_dense_copy():
    X = np.array([[0, -3, 1], [2, 0, 4], [0, 5, 1]])
    schema, table = infer_schema(sparse.csr_array(X), [0, 1, 2])
    assert_array_equal(table.to_array(), seen(X, [True] * 3))
    assert_array_equal(
        schema.table(sparse.csr_array((1, 3))).to_array(), [[0, 1, _core.UNSEEN_LEVEL]]
    )


@pytest.mark.parametrize("selection", [["absent"], [3], [-1], [1.5], [True]])
def test_an_unknown_categorical_feature_is_refused(selection):
    with pytest.raises(ValueError, match="categorical feature"):
        infer_schema(CELLS, selection)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros(3), "Reshape your data"),
        (pd.Series([1.0]), "Reshape your data"),
        ([[1, 2], [3]], "equally long"),
        (np.array([["a", 1.5], ["b", 10.5]]), "Column 1 holds numbers as text"),
        ([[2**100], [2**100 + 1]], "Column 0 holds numbers that neither"),
        (np.zeros((0, 2)), "0 sample"),
        (np.zeros((2, 0)), "0 feature"),
        (np.zeros((2, 1), dtype=complex), "Complex data not supported"),
        (np.broadcast_to(0.0, (_core.MAX_ROWS + 1, 1)), "rows, past the limit"),
        (np.broadcast_to(0.0, (1, _core.MAX_FEATURES + 1)), "features, past the limit"),
        (sparse.coo_array((10**12, 1)), "rows, past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        infer_schema(X)


@pytest.mark.parametrize("cuts", [[0, 1], [3, 3, 7], list(range(1, 12))])
def test_merged_summaries_give_the_schema_of_the_whole(cuts):
    three_levels = LevelRule(least_recurrence=0, most_levels=3)
    frame = pd.DataFrame(
        {
            "text": [None, *"edddcbbaeeb"],
            "code": [5, 1, 1, 2, 2, 2, 9, 9, 9, 9, 5, 7],
            "stamp": 2**60 - np.arange(12),
            "spread": [1, *(2**60 + 1024 * np.arange(11))],
            "time": pd.to_datetime([None, 10**18 + 1, *(10**18 - 10**9 * np.arange(10))]),
            "late": [np.nan] * 11 + [1.0],
            "never": np.nan,
        }
    )
    whole = infer_schema(frame, ["code"], three_levels)[0]
    assert [levels.tolist() for levels in whole.levels.values()] == [["b", "d", "e"], [1, 2, 9]]
    assert whole.declared == [1]
    parts = [frame.iloc[rows] for rows in np.split(np.arange(12), cuts)]
    summaries = [pickle.loads(pickle.dumps(summarize(part, ["code"]))) for part in parts]
    for order in (summaries, summaries[::-1]):
        merged = schema_of(functools.reduce(lambda a, b: a.merged(b), order), three_levels)
        assert_equal(merged.arguments(), whole.arguments())


def test_batches_that_disagree_are_refused():
    numbers, text = (summarize(pd.DataFrame({"a": [value]})) for value in (1, "1"))
    with pytest.raises(ValueError, match="Column 'a' holds numbers in some rows and text"):
        numbers.merged(text)
    with pytest.raises(ValueError, match="same columns"):
        numbers.merged(summarize(pd.DataFrame({"b": [1]})))


def test_the_rules_of_converted_models():
    schema = Schema(2, ["a_b", "c"], coded=[1], missing_value=-999, spaces_as_underscores=True)
    frame = pd.DataFrame({"c": [1, 2], "a b": [-999, 3]})
    for X in (frame, frame.to_numpy()[:, ::-1], sparse.csr_array(frame.to_numpy()[:, ::-1])):
        assert_array_equal(schema.table(X).to_array(), [[np.nan, 1], [3, 2]])
        assert_array_equal(schema.table(X[:1]).to_array(), [[np.nan, 1]])
    for rows in (1, 2):
        with pytest.raises(ValueError, match="Column 'c' is categorical"):
            Schema(1, ["c"], coded=[0]).table(frame[:rows].astype("category"))
