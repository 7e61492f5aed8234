"""Models in binary file objects, and the `Predictor` that reads them without an estimator."""

import gzip
import io
import os
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_service_rows import orders

import bocage


@pytest.fixture(scope="module")
def model():
    return bocage.XGBRegressor(n_estimators=3).fit(*orders())


def bytes_of(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


class Trickle(io.RawIOBase):
    """As a socket does, it cannot seek, and moves only a few bytes in each call."""

    def __init__(self, content=b""):
        self.content = io.BytesIO(content)

    def read(self, size):
        return self.content.read(min(size, 7))

    def write(self, part):
        return self.content.write(part[:700])


def test_a_file_object_holds_what_a_path_does(model, tmp_path):
    model.save(tmp_path / "model")
    model.save(trickle := Trickle())
    assert bytes_of(model) == trickle.content.getvalue() == (tmp_path / "model").read_bytes()
    assert bytes_of(bocage.load(Trickle(bytes_of(model)))) == bytes_of(model)


def test_models_follow_one_another_in_a_stream_that_stays_open(model, tmp_path):
    with gzip.open(tmp_path / "models.gz", "wb") as stream:
        for _ in range(2):
            model.save(stream)
        stream.write(b"more")
    with gzip.open(tmp_path / "models.gz") as stream:
        for load in (bocage.load, bocage.XGBRegressor.load):
            assert bytes_of(load(stream)) == bytes_of(model)
        assert stream.read() == b"more"


def test_what_is_no_whole_model_says_so(model):
    content = bytes_of(model)
    for damaged, message in [
        (content[:-9], "BytesIO cannot be loaded: it is damaged"),
        (content[:16] + b"\xff" * 8 + content[24:], "it is damaged"),
        (b"tree\nversion=v4" * 9, "does not start like"),
        (b"", r"seek\(0\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            bocage.load(io.BytesIO(damaged))
    with pytest.raises(ValueError, match="BytesIO holds a XGBRegressor"):
        bocage.LGBMRegressor.load(io.BytesIO(content))
    with pytest.raises(TypeError, match=r"io\.BytesIO\(content\); got bytes"):
        bocage.load(content)
    with pytest.raises(TypeError, match="binary file"):
        model.save(io.StringIO())


def test_a_file_in_the_wrong_mode_or_cut_short_says_so(model, tmp_path):
    for make in (tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile):
        with make(mode="w+") as text:
            for use in (model.save, bocage.load):
                with pytest.raises(TypeError, match="binary file"):
                    use(text)
        with make() as binary:
            model.save(binary)
            binary.seek(0)
            assert bytes_of(bocage.load(binary)) == bytes_of(model)
    with (tmp_path / "new").open("wb") as new, pytest.raises(ValueError, match="not open for read"):
        bocage.load(new)
    cut = io.BytesIO(gzip.compress(bytes_of(model))[:-99])
    with gzip.open(cut) as stream, pytest.raises(ValueError, match="ends too soon"):
        bocage.load(stream)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths here")
def test_a_path_may_name_a_pipe():
    content = bytes_of(bocage.XGBRegressor(n_estimators=1).fit([[0], [1]], [0, 1]))
    source, sink = os.pipe()
    with open(source, "rb"), open(sink, "wb", buffering=0) as stream:
        stream.write(content)
        assert bytes_of(bocage.load(f"/dev/fd/{source}")) == content


def test_a_predictor_answers_as_the_estimator_that_was_saved(family):
    X, y = orders()
    labels = np.where(y > y.median(), "high", "low")
    for model in (
        family.regressor(n_estimators=3).fit(X, y),
        family.classifier(n_estimators=3).fit(X, labels),
    ):
        predictor = bocage.Predictor.load(io.BytesIO(bytes_of(model)))
        assert_array_equal(predictor.predict(X), model.predict(X))
        assert_array_equal(predictor.feature_names_in_, X.columns)
    assert_array_equal(predictor.predict_proba(X), model.predict_proba(X))
    assert_array_equal(predictor.classes_, model.classes_)


def test_a_regressor_has_no_probabilities(model):
    with pytest.raises(ValueError, match="no classifier"):
        bocage.Predictor(model.model_).predict_proba(orders()[0])
