"""Reading targets, labels, weights and query ids."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bocage
from bocage import _core
from bocage.data.labels import encode_labels, find_classes, merge_classes
from bocage.data.targets import query_starts, read_examples, scaled_weights

X = np.arange(4.0).reshape(-1, 1)


@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize(
    "y",
    [
        [1, 0, None, 1],
        [1, 0, np.inf, 1],
        pd.Series([1, 0, None, 1], dtype="Int64"),
        pd.Series([True, False, None, True], dtype="boolean"),
        pl.Series([1, 0, None, 1]),
        pa.array([1, 0, None, 1]),
        np.ma.masked_equal([1, 0, 2, 1], 2),
    ],
    ids=lambda y: type(y).__name__,
)
def test_a_missing_target_is_named_by_its_row_unless_it_has_no_weight(y, labels):
    with pytest.raises(ValueError, match=r"y_val contains .* first in row 2"):
        read_examples(X, y, [0, 1, 1, 1], labels=labels, suffix="_val")
    assert_array_equal(read_examples(X, y, [1, 1, 0, 1], labels=labels).y, [1, 0, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": ["a", "b", np.nan, "a"], "labels": True}, "y contains NaN .* row 2"),
        ({"y": ["a", 1, "a", 1], "labels": True}, "y holds int and str"),
        ({"y": ["1", "2", "3", "4"]}, "y must hold numbers, but holds text"),
        ({"y": np.arange(4).astype("M8[D]")}, "y must hold numbers"),
        ({"y": [1j, 2, 1j, 2], "labels": True}, "Complex data not supported"),
        ({"y": [1, 2, 3]}, "y has 3 rows, not 4"),
        ({"y": np.zeros((4, 2))}, "y should be a 1d array"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight is -1.0 in row 1"),
        ({"offset": [0, 0, 0, np.inf]}, "offset contains infinity, first in row 3"),
        ({"qid": [0, None, 1, 1]}, "qid contains NaN .* row 1"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        read_examples(X, **{"y": [1, 2, 3, 4], **arguments})


def test_only_a_reordered_index_is_refused():
    frame, y = pd.DataFrame(X, index=[3, 1, 2, 0]), pd.Series([1.0, 2, 3, 4])
    with pytest.raises(ValueError, match="index of sample_weight is a reordering"):
        read_examples(frame, y.to_numpy(), y)
    for index in ([3, 1, 2, 0], [10, 11, 12, 13], [0, 1, 0, 1]):
        assert_array_equal(read_examples(frame, y.set_axis(index)).y, y)


def test_queries_are_brought_together_in_their_own_order():
    examples = read_examples(X, [0, 1, 2, 3], [1, 2, 3, 4], qid=["b", "a", "b", "a"])
    assert examples.X.ravel().tolist() == examples.y.tolist() == [1, 3, 0, 2]
    assert examples.weights.tolist() == [2, 4, 1, 3]
    assert query_starts(examples.qid).tolist() == [0, 2, 4]


def test_only_light_weights_are_scaled():
    assert_allclose(scaled_weights(np.array([0.25, 0.75])), [0.5, 1.5])
    assert_array_equal(scaled_weights(np.array([0.5, 3.0])), [0.5, 3.0])


def test_a_class_of_weight_zero_is_dropped():
    examples = read_examples(X, ["a", "b", "c", "a"], [1, 2, 3, 4], labels=True)
    weighted = examples.with_class_weight({"a": 2, "b": 0})
    assert (weighted.y.tolist(), weighted.weights.tolist()) == (["a", "c", "a"], [2, 3, 8])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, str, object])
def test_classes_keep_their_type_and_encode_in_order(dtype):
    labels = np.random.default_rng(0).choice([0, 3, 100], size=200).astype(dtype)
    classes = find_classes(labels)
    assert classes.dtype == labels.dtype
    assert_array_equal(classes, np.unique(labels))
    assert_array_equal(classes[encode_labels(labels, classes)], labels)
    last = labels == classes[-1]
    parts = [find_classes(part) for part in (labels[last], np.array([]), labels[~last])]
    assert_array_equal(merge_classes(parts), classes)


def test_measurements_and_too_many_labels_are_not_classes():
    with pytest.raises(ValueError, match="Unknown label type: continuous"):
        find_classes(np.array([1.0, 2.5]))
    with pytest.raises(ValueError, match="past the limit"):
        find_classes(np.arange(_core.MAX_OUTPUTS + 1))


@pytest.mark.parametrize("names", [["0", "1", "2"], ["b", "1.5", "a"]])
def test_class_weights_find_labels_that_look_like_numbers(names):
    X, codes = np.arange(90.0)[:, np.newaxis] % 7, np.arange(90) % 3
    labels, model = np.array(names)[codes], bocage.LGBMClassifier(n_estimators=2)
    expected = model.fit(X, labels, sample_weight=1 + 4.0 * (codes == 1)).predict_proba(X)
    found = model.set_params(class_weight={names[1]: 5}).fit(X, labels).predict_proba(X)
    np.testing.assert_array_equal(found, expected)
