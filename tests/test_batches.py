"""A stream of batches gives the model of the whole table."""

import itertools
import weakref

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cluster_data import stopping_classifier, table
from conftest import model_bytes
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import TimeSeriesSplit

import bocage
from bocage import Dataset

X, VALUE, LABEL, WEIGHT = table()
NUMBERS = X[["size", "gaps", "late", "flag"]].to_numpy(float)
BOUNDS = list(itertools.pairwise([0, 0, 1, 1500, 4100, len(X)]))


def stream(**arguments):
    def batches():
        for start, stop in BOUNDS:
            yield {name: rows[start:stop] for name, rows in arguments.items()}

    return Dataset.from_batches(batches)


def check(model, **arguments):
    streamed = clone(model).fit(stream(**arguments))
    assert model_bytes(streamed) == model_bytes(model.fit(**arguments))


def test_text_categories_weights_sampling_and_early_stopping():
    check(stopping_classifier(class_weight="balanced"), X=X, y=LABEL, sample_weight=WEIGHT)


def test_sparse_batches_offsets_and_a_splitter():
    model = bocage.XGBRegressor(n_estimators=3, validation=TimeSeriesSplit())
    check(model, X=sparse.csr_array(np.where(NUMBERS > 0.7, NUMBERS, 0)), y=VALUE, offset=WEIGHT)


def test_bins_of_two_bytes_and_packed_columns():
    flags = np.random.default_rng(0).random((len(X), 4)) < 0.4
    model = bocage.LGBMRegressor(n_estimators=3, max_bin=1000, subsample=0.8)
    check(model, X=np.column_stack([NUMBERS, flags]), y=VALUE + flags.sum(axis=1))


def test_columns_that_the_model_calls_categorical():
    model = bocage.LGBMRegressor(n_estimators=3, categorical_feature=["shop"])
    check(model, X=X.astype({"shop": int}), y=VALUE)


def test_a_query_may_span_batches_but_not_be_scattered():
    grades, rows = np.clip(VALUE, 0, 3).astype(int), np.arange(len(X))
    ranker = bocage.LGBMRanker(n_estimators=3, validation=0.2)
    check(ranker, X=X, y=grades, qid=-(rows // 7))
    with pytest.raises(ValueError, match="must follow one another"):
        ranker.fit(stream(X=X, y=grades, qid=rows % 100))


def test_parquet_row_groups_and_a_validation_stream(tmp_path):
    path, frame = tmp_path / "rows.parquet", X.astype({"shop": str})
    pq.write_table(pa.Table.from_pandas(frame.assign(y=VALUE)), path, row_group_size=700)

    def row_groups():
        for batch in pq.ParquetFile(path).iter_batches(700):
            yield batch.drop_columns("y"), batch["y"]

    data, model = Dataset.from_batches(row_groups), bocage.LGBMRegressor(n_estimators=3)
    streamed = clone(model).fit(data, eval_set=[data, Dataset.from_batches(row_groups)])
    model.fit(frame, VALUE, eval_set=[(frame, VALUE), (frame.copy(), VALUE)])
    assert model_bytes(streamed) == model_bytes(model)


def test_batches_are_let_go_and_bins_are_kept():
    alive, passes = [], []

    def batches():
        passes.append(None)
        for start, stop in BOUNDS:
            both = np.column_stack([NUMBERS[start:stop], VALUE[start:stop]])
            alive.append(weakref.ref(both))
            assert sum(each() is not None for each in alive) <= 3
            yield both[:, :-1], both[:, -1]

    data = Dataset.from_batches(batches)
    first = bocage.LGBMRegressor(n_estimators=2).fit(data)
    continued = bocage.LGBMRegressor(n_estimators=2, num_leaves=4).fit(data)
    assert len(passes) == 3
    assert not any(each() is not None for each in alive)
    assert first.n_features_in_ == continued.n_features_in_ == 4


def test_a_stream_that_changes_between_passes_is_refused():
    random, sizes = np.random.default_rng(0), itertools.count(3, -1)

    def shuffled():
        order = random.permutation(len(X))
        return [(NUMBERS[order], VALUE[order])]

    for batches in (shuffled, lambda: [(NUMBERS, VALUE)] * next(sizes)):
        with pytest.raises(ValueError, match="same rows, in the same order"):
            bocage.LGBMRegressor().fit(Dataset.from_batches(batches))


def test_misuse_is_explained():
    model = bocage.XGBRegressor(n_estimators=1)
    with pytest.raises(TypeError, match="takes a function"):
        Dataset.from_batches(iter([(X, VALUE)]))
    for message, batches in {
        "gave no batch": [],
        "Each batch must be": [X],
        "Batch 1 has other arguments": [(X, VALUE), (X, VALUE, WEIGHT)],
        "holds numbers in some rows and text": [(X, VALUE), (X.assign(size="big"), VALUE)],
    }.items():
        with pytest.raises(ValueError, match=message):
            model.fit(Dataset.from_batches(batches.copy))
    with pytest.raises(ValueError, match="holds only bins"):
        bocage.XGBRegressor(tree_method="exact").fit(stream(X=X, y=VALUE))
    with pytest.raises(ValueError, match="cv needs the rows in memory"):
        bocage.cv(model, stream(X=X, y=VALUE))
