"""Saving, loading and pickling, and files that are damaged or cannot be written."""

import datetime as dt
import itertools
import json
import pickle
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from conftest import model_bytes
from fuzz_model_file import fuzz, join, split
from numpy.testing import assert_array_equal, assert_equal
from saved_models.samples import FOLDER, ROWS, frame, summary
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import bocage
from bocage.data import Schema
from bocage.model import container

EXPECTED = json.loads((FOLDER / "predictions.json").read_text())
X = frame()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.bocage"


def test_a_loaded_or_unpickled_model_is_the_same(family, path):
    model = family.classifier(n_estimators=3, random_state=5)
    model.fit(X, np.array(["a", "b", "ç"])[ROWS % 3]).predict(X)
    model.save(path)
    for copy in (bocage.load(path), type(model).load(str(path)), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert_equal(copy.get_params(), model.get_params())
        assert model_bytes(copy) == model_bytes(model)
        assert_array_equal(copy.predict(X), model.predict(X), strict=True)
    first = path.read_bytes()
    bocage.load(path).save(path)
    assert path.read_bytes() == first


def test_values_come_back_with_their_types():
    document = {
        "numbers": [1, 2**70, 0.1, -np.inf, np.nan, True, None],
        "nest": {1: (2, [3]), "$float": {"a", "b"}, (1, 2): "\ud800 größe"},
        "arrays": [
            np.arange(6, dtype=np.int16).reshape(2, 3).T,
            np.array(["a", "bc"]),
            np.array(["a", 1], dtype=object),
            np.array(["2024-01-31"], dtype="M8[D]"),
            np.zeros((0, 2), dtype=np.float32),
            np.array(True),
        ],
    }
    copy = container.decode(memoryview(b"".join(container.encode(document, None))), None)
    assert_equal(copy["numbers"], document["numbers"])
    assert copy["nest"] == document["nest"]
    for found, array in zip(copy["arrays"], document["arrays"], strict=True):
        assert_array_equal(found, array, strict=True)


def squared_error(y, scores):
    return scores - y, np.ones_like(y)


def test_a_file_keeps_the_name_of_an_object_and_a_pickle_the_object(path):
    model = bocage.LGBMRegressor(n_estimators=3, objective=squared_error, validation=KFold(3))
    model.fit(X, ROWS).save(path)
    loaded = bocage.load(path)
    assert (loaded.objective.__name__, loaded.validation.__name__) == ("squared_error", "KFold")
    assert_array_equal(loaded.predict(X), model.predict(X))
    with pytest.raises(ValueError, match="kept only the name of squared_error"):
        loaded.set_params(validation=None).fit(X, ROWS)
    assert pickle.loads(pickle.dumps(model)).objective is squared_error


def test_what_a_file_cannot_hold_is_refused_and_can_be_pickled(path):
    days = np.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2)])[ROWS % 2]
    by_day = bocage.LGBMClassifier(n_estimators=2).fit(X, days)
    foreign = bocage.BaggingRegressor(LinearRegression(), 2).fit(X[["count"]], ROWS)
    for model, rows in ((by_day, X), (foreign, X[["count"]])):
        with pytest.raises(ValueError, match="pickle"):
            model.save(path)
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict(rows), model.predict(rows))
    with pytest.raises(NotFittedError):
        bocage.LGBMRegressor().save(path)
    assert list(path.parent.iterdir()) == []


def test_parameters_from_pandas_and_numpy_are_kept_as_values(path):
    parameters = {"categorical_feature": pd.Index(["count"]), "learning_rate": np.float32(0.5)}
    model = bocage.LGBMRegressor(n_estimators=np.int64(2), **parameters).fit(X, ROWS)
    model.save(path)
    assert model_bytes(bocage.load(path).fit(X, ROWS)) == model_bytes(model)


class Tagged(bocage.GBDTRegressor):
    def __init__(self, tag="", n_estimators=2):
        super().__init__(n_estimators=n_estimators)
        self.tag = tag


def test_a_file_names_only_our_own_classes(path):
    Tagged("mine").fit(X, ROWS).save(path)
    assert Tagged.load(path).tag == "mine"
    assert type(bocage.load(path)) is bocage.GBDTRegressor
    with pytest.raises(ValueError, match="holds a GBDTRegressor, not a LGBMRegressor"):
        bocage.LGBMRegressor.load(path)
    header, data = split(path.read_bytes())
    for name in ("Dataset", "load", "os.system", "__class__", ""):
        header["estimator"]["name"] = name
        path.write_bytes(join(header, data))
        with pytest.raises(ValueError, match="which bocage does not have"):
            bocage.load(path)


def test_a_cut_file_or_a_changed_byte_is_refused(path):
    content = (FOLDER / "lgbm.bocage").read_bytes()
    cut = [content[: int(len(content) * share)] for share in (0, 0.001, 0.02, 0.5, 0.999)]
    spots = [*range(32), *range(32, len(content), 97), len(content) - 1]
    changed = [content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :] for at in spots]
    for damaged in (*cut, *changed, content + b"\n", pickle.dumps({})):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"model\.bocage' cannot be loaded"):
            bocage.load(path)


@pytest.mark.parametrize(
    ("array", "value", "message"),
    [
        ("child", 0, "has its children at 0"),
        ("child", 10**6, "has its children at"),
        ("feature", 5, "splits feature 5"),
        ("feature", -2, "splits feature -2"),
        ("feature", -1, "has no parent"),
        ("threshold", np.nan, "NaN as its threshold"),
        ("flags", 16, "unknown flags"),
        ("values", np.inf, "inf as a leaf value"),
        ("width", 0, "do not form rows of 0"),
        ("first_output", 3, "writes to output 3"),
        ("node_counts", 2**63, "ends within tree 0"),
        ("set_starts", 1, "set_starts must ascend"),
        ("categories", -1, "must ascend from 0"),
    ],
)
def test_a_wrong_index_under_a_right_checksum_is_refused(path, array, value, message):
    header, data = split((FOLDER / "lgbm.bocage").read_bytes())
    dtype, _, start = header["trees"][array]["$array"]
    np.frombuffer(data, dtype, 1, start)[0] = value
    path.write_bytes(join(header, data))
    with pytest.raises(ValueError, match=message):
        bocage.load(path)


def test_entries_of_the_wrong_type_are_refused_before_they_are_used(path):
    content = (FOLDER / "version_3" / "cox.bocage").read_bytes()
    (of_loss, data), (of_profile, _) = split(content), split(content)
    of_loss["loss"]["name"] = []
    of_profile["attributes"]["profile"]["levels"]["$dict"][0][1]["codes"] = ""
    for header, message in (of_loss, "name of its loss"), (of_profile, "profile"):
        path.write_bytes(join(header, data, version=3))
        with pytest.raises(ValueError, match=message):
            bocage.load(path)


@pytest.mark.parametrize(("array", "value"), [("starts", -5), ("rows", 120), ("shares", np.nan)])
def test_a_quantile_forests_side_table_is_checked_too(path, array, value):
    header, data = split((FOLDER / "random_forest.bocage").read_bytes())
    dtype, _, start = header["attributes"]["leaf_targets"][array]["$array"]
    np.frombuffer(data, dtype, 2, start)[1] = value
    path.write_bytes(join(header, data))
    with pytest.raises(ValueError, match="leaves' targets do not fit"):
        bocage.load(path)


def test_loading_does_not_act_on_parameters(path):
    header, data = split((FOLDER / "bagging.bocage").read_bytes())
    header["estimator"]["parameters"]["estimator"] = 0.5
    path.write_bytes(join(header, data))
    assert summary(bocage.load(path)) == EXPECTED["bagging"]


def test_the_loader_survives_fuzzing(path):
    outcomes = Counter(itertools.islice(fuzz(path, seed=0), 250))
    assert min(outcomes["loaded"], outcomes["refused"]) > 25


@pytest.mark.skipif(sys.platform == "win32", reason="uses a limit on the size of files")
def test_a_save_that_runs_out_of_room_leaves_the_earlier_file(path):
    import resource

    path.write_bytes(b"earlier")
    model, limits = bocage.load(FOLDER / "lgbm.bocage"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"model\.bocage"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"earlier"]


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX permissions")
def test_saving_over_a_file_keeps_its_permissions_and_links(path):
    path.touch(mode=0o600)
    link = path.with_name("latest")
    link.symlink_to(path)
    bocage.load(FOLDER / "lgbm.bocage").save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert summary(bocage.load(path)) == EXPECTED["lgbm"]


def test_an_origin_that_no_column_could_have_is_refused():
    with pytest.raises(ValueError, match="origin"):
        Schema(1, origins={0: 10**30})
