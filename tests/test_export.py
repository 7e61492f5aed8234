"""Exported models predict in LightGBM, XGBoost and onnxruntime as they do in bocage."""

import numpy as np
import pandas as pd
import pytest
from exchange_data import ROWS, answers, assert_close, frame, numbers, probes, target
from sklearn.exceptions import NotFittedError

import bocage

lightgbm = pytest.importorskip("lightgbm")
xgboost = pytest.importorskip("xgboost")
onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated:UserWarning")

FILES = {"lightgbm": "model.txt", "xgboost": "model.json", "onnx": "model.onnx"}
XGBOOST_VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))
every_format = pytest.mark.parametrize("format", FILES)


def run_onnx(path, X, offset=None):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {}
    for each in session.get_inputs():
        values = {"X": X, "offset": offset}.get(each.name)
        values = X[each.name] if values is None else values
        if each.type == "tensor(string)":
            values = values.astype(object).fillna("").to_numpy()
        else:
            dtype = np.float32 if each.type == "tensor(float)" else np.float64
            values = np.asarray(values.astype(dtype))
        feed[each.name] = values.reshape(len(X), each.shape[1])
    return session.run(None, feed)


def run(format, path, X):
    if format == "lightgbm":
        return lightgbm.Booster(model_file=path).predict(X, num_threads=1)
    if format == "xgboost":
        booster = xgboost.Booster({"nthread": 1}, model_file=path)
        return booster.predict(xgboost.DMatrix(X, enable_categorical=True, nthread=1))
    return run_onnx(path, X)[-1]


def assert_exports(model, X, format, folder, **options):
    path = folder / FILES[format]
    model.export(path, format, **options)
    X = probes(model, X, np.float64 if format == "lightgbm" else np.float32)
    assert_close(run(format, path, X), answers(model, X))
    if format != "onnx":
        assert_close(answers(bocage.convert(path), X), answers(model, X))
    elif hasattr(model, "classes_"):
        clear = np.abs(np.diff(np.sort(answers(model, X))[:, -2:])).ravel() > 1e-5
        clear &= np.abs(answers(model, X) - 0.5).min(axis=1) > 1e-5
        np.testing.assert_array_equal(run_onnx(path, X)[0][clear], model.predict(X)[clear])
    return path


def small(name, **parameters):
    return getattr(bocage, name)(**{"n_estimators": 6, "n_jobs": 1} | parameters)


@every_format
@pytest.mark.parametrize(
    ("name", "parameters", "kind"),
    [
        *[("LGBMRegressor", {"objective": o}, "real") for o in ("l2", "l1", "huber", "quantile")],
        *[
            ("LGBMRegressor", {"objective": objective}, "positive")
            for objective in ("mape", "poisson", "gamma", "tweedie")
        ],
        ("LGBMRegressor", {"objective": lambda y, raw: (raw - y, np.ones_like(y))}, "real"),
        ("LGBMClassifier", {}, "binary"),
        ("LGBMClassifier", {}, "classes"),
        ("XGBRegressor", {"objective": "reg:pseudohubererror"}, "real"),
        ("XGBRegressor", {"objective": "reg:logistic"}, "share"),
        ("XGBRegressor", {}, "columns"),
        ("XGBClassifier", {}, "labels"),
        ("XGBClassifier", {"booster": "dart", "rate_drop": 0.5}, "classes"),
        ("GBDTRegressor", {"loss": "huber"}, "real"),
        ("GBDTClassifier", {"loss": "exponential"}, "binary"),
        ("RandomForestRegressor", {}, "real"),
        ("RandomForestClassifier", {}, "binary"),
        ("RandomForestClassifier", {}, "labels"),
        ("ExtraTreesRegressor", {}, "columns"),
        ("ExtraTreesClassifier", {}, "classes"),
        ("BaggingClassifier", {"max_features": 0.7}, "classes"),
    ],
)
def test_every_family_and_loss(name, parameters, kind, format, tmp_path):
    X, signal = frame()
    assert_exports(small(name, **parameters).fit(X, target(signal, kind)), X, format, tmp_path)


@every_format
@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:map", "rank:pairwise"])
def test_rankers(objective, format, tmp_path):
    X, signal = numbers()
    model = small("XGBRanker", objective=objective)
    model.fit(X, target(signal, "binary"), qid=np.arange(ROWS) // 20)
    assert_exports(model, X, format, tmp_path)


@every_format
def test_several_quantiles(format, tmp_path):
    X, y = numbers()
    model = small("XGBRegressor", objective="reg:quantileerror", quantile_alpha=[0.48, 0.5, 0.52])
    model.fit(X, y)
    if format == "lightgbm":
        with pytest.raises(ValueError, match="quantiles"):
            model.export(tmp_path / "model.txt")
    elif format == "xgboost" and XGBOOST_VERSION < (3, 4):
        model.export(tmp_path / "model.json")
        assert_close(np.sort(run(format, tmp_path / "model.json", X)), model.predict(X))
    else:
        assert_exports(model, X, format, tmp_path)


@pytest.mark.parametrize("kind", ["binary", "classes"])
def test_linear_booster(kind, tmp_path):
    X, signal = numbers()
    model = small("XGBClassifier", booster="gblinear").fit(X, target(signal, kind))
    assert_exports(model, X, "xgboost", tmp_path)
    assert_exports(model, X, "onnx", tmp_path)
    with pytest.raises(ValueError, match="linear"):
        model.export(tmp_path / "model.txt")


def test_offset(tmp_path):
    X, signal = numbers()
    offset = np.random.default_rng(0).normal(size=ROWS).astype(np.float32)
    model = small("LGBMRegressor", objective="poisson")
    expected = model.fit(X, target(signal, "positive"), offset=offset).predict(X, offset=offset)
    model.export(tmp_path / "model.onnx")
    assert_close(run_onnx(tmp_path / "model.onnx", X, offset)[0], expected)
    model.export(tmp_path / "model.ubj")
    booster = xgboost.Booster(model_file=tmp_path / "model.ubj")
    assert_close(booster.predict(xgboost.DMatrix(X, base_margin=offset)), expected)
    with pytest.raises(ValueError, match="offset"):
        model.export(tmp_path / "model.txt")


@every_format
@pytest.mark.parametrize("as_frame", [False, True])
def test_numbers_declared_categorical_match_by_value(format, as_frame, tmp_path):
    X, y = numbers()
    X[:, 2] = np.where(X[:, 2] == 3, np.nan, (X[:, 2] + 2) * 13)
    y = y + 4 * (X[:, 2] % 2 != 0)
    wrap = (lambda X: pd.DataFrame(X, columns=list("abcd"))) if as_frame else np.array
    model = small("LGBMRegressor").fit(wrap(X), y, categorical_feature=[2])
    X[::5, 2], X[1::5, 2] = 7, 500
    assert_exports(model, wrap(X), format, tmp_path)


def test_categories_that_only_onnx_matches_by_value(tmp_path):
    X, y = numbers()
    X[:, 2] /= 2
    model = small("LGBMRegressor").fit(X, y, categorical_feature=[2])
    assert_exports(model, X, "onnx", tmp_path)
    model.export(tmp_path / "model.onnx", dtype="float64")
    assert_close(run("onnx", tmp_path / "model.onnx", X), model.predict(X))
    for name in ("model.txt", "model.json"):
        with pytest.raises(ValueError, match="categories of 'x2'"):
            model.export(tmp_path / name)


@every_format
def test_many_categories_in_another_order(format, tmp_path):
    random = np.random.default_rng(0)
    codes, levels = random.integers(-1, 100, 3000), [f"shop {at}" for at in range(100)]
    X = pd.DataFrame({"shop": pd.Categorical.from_codes(codes, levels)})
    model = small("RandomForestClassifier", max_depth=4).fit(X, codes * 7 % 11 % 3)
    X["shop"] = X["shop"].cat.reorder_categories(levels[::-1])
    if format != "xgboost":  # which refuses a category that it has not seen
        X["shop"] = X["shop"].cat.rename_categories({"shop 5": "new"})
    assert_exports(model, X, format, tmp_path)


@pytest.mark.parametrize("format", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("integers", ["int8", "int16", "int32", "int64"])
def test_categories_that_training_never_met_can_be_listed(format, integers, tmp_path):
    X, y = frame()
    X["shop"] = X["shop"].cat.rename_categories(X["shop"].cat.categories.astype(integers))
    seen = (X["city"] != "lima") & (X["shop"] != 120)
    model = small("LGBMRegressor").fit(X[seen], y[seen])
    categories = {name: X[name].cat.categories for name in ("city", "shop")}
    path = assert_exports(model, X, format, tmp_path, categories=categories)
    for wrong, message in [
        ({"city": ["oslo"]}, "lacks 'apia'"),
        ({"city": X["city"]}, "once"),
        ({"a": [1]}, "'a', which has none"),
        ({"town": [1]}, "'town', which is not a column"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.export(path, categories=wrong)


@every_format
def test_a_split_of_missing_against_the_rest(format, tmp_path):
    X = np.repeat([[1.0], [2.0], [np.nan]], 100, axis=0)
    model = small("XGBRegressor").fit(X, np.isnan(X[:, 0]) * 1.0)
    largest = float(np.finfo(np.float32).max)
    extremes = [largest, -largest, *([] if format == "xgboost" else [np.inf, -np.inf])]
    assert_exports(model, np.append(X, extremes)[:, None], format, tmp_path)


@every_format
def test_a_constant_model(format, tmp_path):
    X, _ = numbers()
    small("LGBMRegressor").fit(X, np.full(ROWS, 7.0)).export(tmp_path / FILES[format])
    np.testing.assert_allclose(run(format, tmp_path / FILES[format], X), 7)


@pytest.mark.parametrize("max_depth", [1, 4])
def test_splits_that_float32_would_merge_are_refused(max_depth, tmp_path):
    X = pd.DataFrame({"time": 1.7e9 + np.arange(ROWS) % 6})
    model = small("XGBRegressor", max_depth=max_depth).fit(X, np.arange(ROWS) % 6)
    for name in ("model.json", "model.onnx"):
        with pytest.raises(ValueError, match="float32 cannot tell the splits of 'time'"):
            model.export(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
    assert_exports(model, X, "lightgbm", tmp_path)
    model.export(tmp_path / "model.onnx", dtype="float64")
    rows = probes(model, X)
    assert_close(run("onnx", tmp_path / "model.onnx", rows), model.predict(rows))


def test_a_forest_on_decimal_data_is_not_refused(tmp_path):
    X, y = numbers()
    X = X.round(2).astype(np.float32).astype(np.float64)
    model = small("RandomForestRegressor", n_estimators=20, tree_method="exact").fit(X, y)
    assert_exports(model, X, "xgboost", tmp_path)


def test_values_that_lightgbm_reads_as_zero_are_refused(tmp_path):
    model = small("LGBMRegressor").fit(
        np.repeat([[1e-60], [1e-50]], 100, 0), np.repeat([0, 1], 100)
    )
    with pytest.raises(ValueError, match="1e-35"):
        model.export(tmp_path / "model.txt")


@every_format
def test_names_and_labels_stay_text(format, tmp_path):
    names = ["a b", "a_b", "age<30", "bin[0, 1]", "größe", 'say "x=1"\\', "x\nTree=0", "label"]
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 9, (ROWS, 8)).astype(float), columns=names)
    X["kind"] = pd.Categorical(random.choice(["a=b", '"', "two\nlines"], ROWS))
    y = np.where(X[names].sum(axis=1) + 9 * (X["kind"] == '"') > 35, "yes=1", "nö")
    model = small("LGBMClassifier").fit(X, y)
    path = tmp_path / FILES[format]
    model.export(path)
    if format == "onnx":
        assert [each.name for each in onnx.load(path).graph.input] == list(X.columns)
        np.testing.assert_array_equal(run_onnx(path, X)[0], model.predict(X))
        return
    if format == "xgboost":
        booster = xgboost.Booster(model_file=path)
        assert booster.feature_names == list(X.columns)
        assert_close(booster.inplace_predict(X), model.predict_proba(X))
    else:
        written = lightgbm.Booster(model_file=path).dump_model()["feature_names"]
        assert written[:5] == ["a_b_", "a_b", "age<30", "bin[0,_1]", "größe"]
        assert_close(run(format, path, X), model.predict_proba(X))
    again = bocage.convert(path)
    assert list(again.feature_names_in_) == list(X.columns)
    np.testing.assert_array_equal(again.predict(X), model.predict(X))


@pytest.mark.parametrize("format", ["lightgbm", "xgboost"])
def test_the_peers_explain_an_exported_model_as_we_do(format, tmp_path):
    X, y = frame()
    model = small("LGBMRegressor").fit(X, y)
    path = assert_exports(model, X, format, tmp_path)
    if format == "lightgbm":
        theirs = lightgbm.Booster(model_file=path).predict(X, pred_contrib=True)
    else:
        data = xgboost.DMatrix(X, enable_categorical=True)
        theirs = xgboost.Booster(model_file=path).predict(data, pred_contribs=True)
    assert_close(theirs[:, :-1], model.shap_values(X))


def test_converted_models_keep_their_rules_or_are_refused(tmp_path):
    X, y = numbers()
    peer = lightgbm.LGBMRegressor(n_estimators=5, zero_as_missing=True, verbose=-1, n_jobs=1)
    zeros = bocage.convert(peer.fit(X, y))
    assert_exports(zeros, X, "lightgbm", tmp_path)
    assert_exports(zeros, X, "onnx", tmp_path)
    with pytest.raises(ValueError, match="zero_as_missing"):
        zeros.export(tmp_path / "model.json")
    continued = small("LGBMRegressor").fit(X, y, init_model=zeros)
    assert_exports(continued, X, "lightgbm", tmp_path)
    with pytest.raises(ValueError, match="different rules"):
        continued.export(tmp_path / "model.onnx")

    marked = bocage.convert(xgboost.XGBRegressor(n_estimators=5, missing=2, n_jobs=1).fit(X, y))
    assert_exports(marked, X, "onnx", tmp_path)
    with pytest.raises(ValueError, match="2 means missing"):
        marked.export(tmp_path / "model.txt")

    X[:, 2] = np.where(X[:, 2] == 3, np.nan, X[:, 2] + 2)
    peer = xgboost.XGBRegressor(n_estimators=5, n_jobs=1, enable_categorical=True)
    coded = bocage.convert(peer.set_params(feature_types=["q", "q", "c", "q"]).fit(X, y))
    X[::5, 2] = 9
    assert_exports(coded, X, "xgboost", tmp_path)
    assert_exports(coded, X, "onnx", tmp_path)
    with pytest.raises(ValueError, match="unknown codes of 'x2'"):
        coded.export(tmp_path / "model.txt")


def test_wrong_arguments(tmp_path):
    X, y = numbers()
    with pytest.raises(NotFittedError):
        small("LGBMRegressor").export(tmp_path / "model.txt")
    model = small("LGBMRegressor").fit(X, y)
    with pytest.raises(ValueError, match="pmml"):
        model.export(tmp_path / "model.txt", "pmml")
    with pytest.raises(ValueError, match="format must be"):
        model.export(tmp_path / "model")
    with pytest.raises(ValueError, match="only to ONNX"):
        model.export(tmp_path / "model.txt", dtype="float64")
    with pytest.raises(ValueError, match="float16"):
        model.export(tmp_path / "model.onnx", dtype="float16")
    with pytest.raises(ValueError, match="only the class 'a'"):
        small("LGBMClassifier").fit(X, ["a"] * ROWS).export(tmp_path / "model.txt")
