"""One seeded trial of `export`: a file answers as its model does, or is refused for a reason."""

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
import xgboost
from exchange_cases import (
    CATEGORIES,
    COLUMNS,
    Mismatch,
    draw_case,
    draw_probes,
    pick,
    require_same,
    without_tiny_values,
)
from exchange_data import answers
from scipy import sparse

import bocage

XGBOOST_VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))
FLOAT32_ERROR = 2e-5
TARGETS = {
    "LGBMRegressor": {"l2": "real", "l1": "real", "huber": "real", "quantile": "real"}
    | dict.fromkeys(["mape", "poisson", "gamma", "tweedie"], "positive")
    | {"cross_entropy": "share", "regression": "columns"},
    "LGBMClassifier": {"binary": "binary", "multiclass": "classes", None: "labels"},
    "LGBMRanker": {"lambdarank": "classes"},
    "XGBRegressor": {"reg:squarederror": "columns", "reg:pseudohubererror": "real", None: "real"}
    | {"reg:quantileerror": "real", "count:poisson": "positive", "binary:logistic": "share"},
    "XGBClassifier": {"reg:logistic": "binary", "multi:softprob": "classes", None: "labels"},
    "XGBRanker": {"rank:ndcg": "classes", "rank:pairwise": "binary"},
}
OTHER_FAMILIES = ["GBDT", "RandomForest", "ExtraTrees", "Bagging"]
PARAMETERS = {
    "LGBM": [{}, {"max_bin": 15}, {"boosting_type": "dart"}, {"min_child_samples": 2}],
    "XGB": [
        *({}, {"tree_method": "exact"}, {"grow_policy": "lossguide", "max_leaves": 9}),
        *({"num_parallel_tree": 2, "subsample": 0.7}, {"rate_drop": 0.5}, {"booster": "gblinear"}),
    ],
    "GBDT": [{}, {"tree_method": "hist"}],
    "RandomForest": [{"max_depth": 6}, {"max_depth": 6, "tree_method": "hist"}],
    "ExtraTrees": [{"max_depth": 6}],
    "Bagging": [{"max_features": 0.7}],
}
#: Words of each refusal, and the kinds of column that justify it. With none, the model does.
REFUSALS = {
    "float32 cannot tell the splits": {"large integers", "instants", "huge", "tiny"},
    "cannot tell the categories": {"wide codes"},
    "within 1e-35 of 0": {"tiny"},
    "cannot match with those in a file": {"intervals", "decimals", "date levels"},
    "are booleans or numbers": {"booleans"},
    "are not all ASCII": {"foreign text"},
    "neither text nor signed integers": {"fractions"},
    "tells NaN from absent": {"holes and zeros", "holes", "infinite"},
    "are not all whole numbers": {"counts"},
    "beyond float32": {"tiny", "huge"},
    **dict.fromkeys(["it is a linear model", "it needs an offset", "sort several quantiles"]),
    **dict.fromkeys(["zero_as_missing", "means missing", "missing and unknown codes"]),
    "no log link for several outputs": None,
}


def trial(random, folder, outcomes):
    """Fit one of our models, and put it through every format."""
    model, kind = _draw_model(random)
    is_linear = model.get_params().get("booster") == "gblinear"
    case = draw_case(random, ["normal", "holes", "mostly zero"] if is_linear else COLUMNS)
    name, y, options = type(model).__name__, case.target(kind), {}
    outcomes.describe(model, case)
    if name.endswith("Ranker"):
        options["qid"] = np.arange(len(y)) // 20
    elif name.endswith("Classifier") and y.ndim == 1:
        y = np.array(pick(random, [[0, 1, 2], ["no", "yes", "ja"], [-1.0, 5.0, 7.0]]))[y]
    if name.startswith("LGBM") and random.random() < 0.3:
        options["categorical_feature"] = [0]
        case.X = _with_first_column_from_zero(case.X)
    if name.startswith("XGB") and kind in ("real", "positive") and random.random() < 0.3:
        options["base_margin"] = 0.25
    model.fit(case.X, y, **options)
    check_exports(random, model, case, folder, outcomes)
    if hasattr(model, "save_model"):
        _check_reloading(random, model, case, folder, outcomes)


def _draw_model(random):
    if random.random() < 0.02:  # it is the slowest to fit
        name, kind = pick(random, [("Regressor", "real"), ("Classifier", "classes")])
        return getattr(bocage, "AutoBoost" + name)(category_statistics=False, n_jobs=1), kind
    if random.random() < 0.6:
        name = pick(random, TARGETS)
        objective, kind = pick(random, TARGETS[name].items())
        family, parameters = ("XGB" if name[0] == "X" else "LGBM"), {"objective": objective}
        if objective == "reg:quantileerror":
            parameters["quantile_alpha"] = pick(random, [0.3, [0.45, 0.5, 0.55]])
    else:
        family, kind = pick(random, OTHER_FAMILIES), pick(random, ["real", "binary", "classes"])
        name, parameters = family + ("Regressor" if kind == "real" else "Classifier"), {}
    extra = pick(random, PARAMETERS[family])
    if extra.get("booster") and parameters["objective"] in (
        "reg:quantileerror",
        "reg:pseudohubererror",
    ):
        extra = {}
    return getattr(bocage, name)(n_estimators=4, n_jobs=1, **parameters, **extra), kind


def _with_first_column_from_zero(X):
    if isinstance(X, pd.DataFrame):
        return X.assign(**{X.columns[0]: X.iloc[:, 0] + 3})
    dense = X.toarray() if sparse.issparse(X) else X.copy()
    dense[:, 0] += 3
    return sparse.csr_matrix(dense) if sparse.issparse(X) else dense


def _is_written(write, format, case, outcomes):
    try:
        write()
    except ValueError as error:
        reason = next((words for words in REFUSALS if words in str(error)), None)
        if reason is None or (REFUSALS[reason] and REFUSALS[reason].isdisjoint(case.kinds)):
            raise Mismatch(f"a wrong refusal: {error}") from None
        outcomes.count(f"{format} refused: {reason}")
        return False
    return True


def check_exports(random, model, case, folder, outcomes):
    """Compare each format's answers with the model's, on training rows and on probes."""
    for format, check in (("LightGBM", _lightgbm), ("XGBoost", _xgboost), ("ONNX", _onnx)):
        if check(random, model, case, folder, outcomes):
            outcomes.count(f"{format} agreed")


def _categorical(X):
    return list(X.select_dtypes("category")) if isinstance(X, pd.DataFrame) else []


def _in_seconds(X):
    """Every format takes times as seconds."""
    if not isinstance(X, pd.DataFrame):
        return X
    times = X.select_dtypes(["datetime", "timedelta"])
    return X.assign(**{name: times[name].dt.as_unit("s").astype(np.int64) for name in times})


def _raw_scores(model, X):
    name = type(model).__name__
    if name.startswith(("LGBM", "XGB")):
        return model.predict(X, **{"raw_score" if name[0] == "L" else "output_margin": True})
    return None


def _is_one_tree_an_output(model):
    ensemble = model.model_.ensemble
    return all(tree.width == 1 for tree in ensemble.trees) and len(ensemble.trees) > 0


def _lightgbm(random, model, case, folder, outcomes):
    path = folder / "export.txt"
    if not _is_written(lambda: model.export(path), "LightGBM", case, outcomes):
        return False
    booster = lightgbm.Booster(model_file=path)
    for rows, X in (("training rows", case.X), ("probes", draw_probes(random, model, case.X))):
        if isinstance(X, np.ndarray):
            X = X.astype(np.float64)  # LightGBM would round integers to float32
        if sparse.issparse(X) and model.model_.ensemble.absent_is_missing:
            X = X.toarray()
        if rows == "probes":
            X = without_tiny_values(X)
        given = _in_seconds(X)
        found = booster.predict(given, num_threads=1)
        require_same(f"LightGBM on {rows}", found, answers(model, X), 1e-12)
        if type(model).__name__.startswith("LGBM"):
            found = booster.predict(given, raw_score=True, num_threads=1)
            require_same(f"LightGBM's raw scores on {rows}", found, _raw_scores(model, X), 1e-12)
            found = booster.predict(given, pred_leaf=True, num_threads=1)
            require_same(f"LightGBM's leaves on {rows}", found, model.predict(X, pred_leaf=True))
    return True


def _xgboost(random, model, case, folder, outcomes):
    path, names = folder / pick(random, ["export.json", "export.ubj"]), _categorical(case.X)
    ensemble, schema = model.model_.ensemble, model.model_.schema
    is_linear = len(ensemble.coefficients) > 0
    # XGBoost raises on a category that its file does not list, so list those of the probes.
    listable = {"ids", *CATEGORIES} - {"fractions", "booleans"}
    is_listed = all(case.kinds[case.X.columns.get_loc(name)] in listable for name in names)
    probes = draw_probes(
        random, model, case.X, dtype=np.float32, unseen=is_listed, infinite=not is_linear
    )
    categories = (
        {probes.columns.get_loc(name): probes[name].cat.categories for name in names}
        if is_listed
        else None
    )
    if not _is_written(
        lambda: model.export(path, categories=categories), "XGBoost", case, outcomes
    ):
        return False
    if not is_listed:
        outcomes.count("XGBoost takes no such category column")
        return False
    booster = xgboost.Booster({"nthread": 1}, model_file=path)
    for rows, X in (("training rows", case.X), ("probes", probes)):
        if sparse.issparse(X) and not ensemble.absent_is_missing:
            # In a file from sparse rows, a missing value that training never met goes as 0 does.
            if "sparse_features" not in model.model_.attributes:
                X = X.toarray()
            elif rows == "probes":
                X = _with_gaps_of_training(X, case.X)
        given = _in_seconds(X)
        if isinstance(given, pd.DataFrame):
            given = given.set_axis(schema.names, axis=1)  # LightGBM's have no spaces
        has_infinity = {"infinite", "huge"}.intersection(case.kinds) or rows == "probes"
        missing = np.nan if schema.missing_value is None else schema.missing_value
        if is_linear or not has_infinity:
            data = xgboost.DMatrix(given, missing=missing, enable_categorical=True, nthread=1)
            found = booster.predict(data)
        else:
            found = booster.inplace_predict(given, missing=missing)
        if ensemble.link.name == "sorted" and XGBOOST_VERSION < (3, 4):
            found = np.sort(found)
        require_same(f"XGBoost on {rows}", found, answers(model, X), FLOAT32_ERROR)
        if type(model).__name__.startswith("XGB") and not has_infinity:
            found = booster.predict(data, output_margin=True)
            require_same("XGBoost's raw scores", found, _raw_scores(model, X), FLOAT32_ERROR)
            if _is_one_tree_an_output(model):
                found = booster.predict(data, pred_leaf=True)
                _require_same_leaves(found.reshape(X.shape[0], -1), model, X)
    return True


def _require_same_leaves(found, model, X):
    """XGBoost can express two kinds of split only with their children in the other order."""
    schema, expected = model.model_.schema, model.apply(X).reshape(X.shape[0], -1)
    for theirs, ours, nodes in zip(found.T, expected.T, model.model_.nodes(), strict=True):
        is_by_code = np.isin(nodes.feature, [*schema.declared, *schema.coded])
        may_swap = (nodes.threshold == np.inf) | (is_by_code & (schema.peer != "xgboost"))
        swapped = nodes.number[np.append(nodes.left[may_swap], nodes.right[may_swap])]
        kept = ~np.isin(ours, swapped)
        if not np.array_equal(theirs[kept], ours[kept]):
            raise Mismatch("XGBoost numbers the leaves otherwise")


def _with_gaps_of_training(probes, training):
    """Sparse rows with NaN, or with absent entries, only in features that had them in training."""
    rows, seen = probes.toarray(), training.toarray()
    rows[np.isnan(rows) & ~np.isnan(seen).any(axis=0)] = 1
    rows[(rows == 0) & (seen != 0).all(axis=0)] = 1
    return sparse.csr_matrix(rows)


def _onnx(random, model, case, folder, outcomes):
    path, dtype = folder / "export.onnx", pick(random, [np.float32, np.float64])
    if not _is_written(lambda: model.export(path, dtype=dtype), "ONNX", case, outcomes):
        return False
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    is_linear = len(model.model_.ensemble.coefficients) > 0
    probes = draw_probes(random, model, case.X, dtype=dtype, infinite=not is_linear)
    for rows, X in (("training rows", case.X), ("probes", probes)):
        if not isinstance(X, pd.DataFrame):
            X = (X.toarray() if sparse.issparse(X) else X).astype(np.float64)
        feed, offset = _onnx_inputs(session, X, dtype), {}
        if model.model_.attributes.get("takes_offset") and rows == "probes":
            offset["offset"] = 0.5
            feed["offset"] = np.full((len(X), model.model_.ensemble.outputs), 0.5, dtype)
        found, expected = session.run(None, feed), answers(model, X, **offset)
        tolerance = FLOAT32_ERROR if dtype == np.float32 else 1e-10
        require_same(f"ONNX in {dtype.__name__} on {rows}", found[-1], expected, tolerance)
        if len(found) == 2:
            is_clear = np.diff(np.sort(expected)[:, -2:]).ravel() > 1e-4
            is_clear &= np.abs(expected - 0.5).min(axis=1) > 1e-4
            if is_clear.any():
                require_same("ONNX's labels", found[0][is_clear], model.predict(X)[is_clear])
    return True


def _onnx_inputs(session, X, dtype):
    inputs, X = session.get_inputs(), pd.DataFrame(X)
    is_text = [each.type == "tensor(string)" for each in inputs] * X.shape[1]
    columns = []
    for (_, column), as_text in zip(X.items(), is_text, strict=False):
        if as_text:
            values = np.array(["?" if pd.isna(v) else str(v) for v in column], dtype=object)
        else:
            values = np.asarray(column)
            if values.dtype.kind in "mM":
                seconds = values.astype(f"{values.dtype.kind}8[s]").astype(np.int64)
                values = np.where(np.isnat(values), np.nan, seconds)
            values = values.astype(dtype)
        columns.append(values[:, None])
    if len(inputs) == 1:
        return {inputs[0].name: np.hstack(columns)}
    return {each.name: column for each, column in zip(inputs, columns, strict=True)}


def _check_reloading(random, model, case, folder, outcomes):
    """`save_model` and then `load_model` give back every answer."""
    is_xgb = type(model).__name__.startswith("XGB")
    path = folder / (pick(random, ["saved.json", "saved.ubj"]) if is_xgb else "saved.txt")
    if not _is_written(lambda: model.save_model(path), "save_model", case, outcomes):
        return
    again, tolerance = type(model)(n_jobs=1), FLOAT32_ERROR if is_xgb else 1e-12
    again.load_model(path)
    is_linear = len(model.model_.ensemble.coefficients) > 0
    dtype = np.float32 if is_xgb else np.float64
    probes = draw_probes(random, model, case.X, dtype=dtype, infinite=not is_linear)
    for X in (case.X, probes if is_xgb else without_tiny_values(probes)):
        require_same("reloaded answers", answers(again, X), answers(model, X), tolerance)
        require_same("reloaded raw scores", _raw_scores(again, X), _raw_scores(model, X), tolerance)
        if not is_xgb:
            leaves = [each.predict(X, pred_leaf=True) for each in (again, model)]
            require_same("reloaded leaves", *leaves)
        elif not is_linear:
            require_same("reloaded leaves", again.apply(X), model.apply(X))
            parts = [answers(each, X, iteration_range=(1, 3)) for each in (again, model)]
            require_same("reloaded rounds", *parts, tolerance)
    if hasattr(model, "classes_"):
        require_same("reloaded labels", again.classes_, model.classes_)
    outcomes.count("load_model agreed")
