"""One seeded trial of `convert`: the result answers as its source does, or is refused."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from differential_export import FLOAT32_ERROR, XGBOOST_VERSION, check_exports
from exchange_cases import (
    CATEGORIES,
    NUMBERS,
    Mismatch,
    draw_case,
    draw_probes,
    pick,
    require_same,
    without_tiny_values,
)
from exchange_data import answers
from scipy import sparse
from sklearn import ensemble, tree

import bocage

LIGHTGBM_OBJECTIVES = {
    "LGBMRegressor": dict.fromkeys(["l2", "l1", "huber", "fair", "quantile"], "real")
    | dict.fromkeys(["mape", "poisson", "gamma", "tweedie"], "positive")
    | {"cross_entropy": "share", "binary": "binary", "cross_entropy_lambda": "share"},
    "LGBMClassifier": {"binary": "binary", "cross_entropy": "binary", "regression": "binary"}
    | {"multiclass": "classes", "multiclassova": "classes"},
    "LGBMRanker": {"lambdarank": "classes", "rank_xendcg": "classes"},
}
LIGHTGBM_PARAMETERS = [
    *({}, {"zero_as_missing": True}, {"use_missing": False}, {"sigmoid": 0.6}, {"max_bin": 7}),
    *({"boosting_type": "dart"}, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
    *({"boost_from_average": False}, {"min_split_gain": 30}, {"extra_trees": True}),
]
XGBOOST_OBJECTIVES = {
    "XGBRegressor": {"reg:squarederror": "columns", None: "real", "reg:absoluteerror": "real"}
    | dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"], "positive")
    | dict.fromkeys(["reg:logistic", "binary:logistic", "binary:logitraw"], "share")
    | {"reg:quantileerror": "real", "reg:squaredlogerror": "positive", "binary:hinge": "binary"},
    "XGBClassifier": dict.fromkeys(["binary:logistic", "reg:logistic", "binary:logitraw"], "binary")
    | {"multi:softprob": "classes", "multi:softmax": "classes"},
    "XGBRanker": {"rank:ndcg": "classes", "rank:map": "binary", "rank:pairwise": "classes"},
}
XGBOOST_PARAMETERS = [
    *({}, {"missing": -999.0}, {"missing": 0.0}, {"grow_policy": "lossguide", "max_leaves": 9}),
    *({"num_parallel_tree": 2, "subsample": 0.7}, {"booster": "dart", "rate_drop": 0.5}),
    *({"booster": "gblinear"}, {"tree_method": "exact", "gamma": 3}, {"base_score": 0.3}),
    *({"multi_strategy": "multi_output_tree"}, {"max_cat_to_onehot": 99}),
]
REFUSALS = ["which columns its pandas", "non-ASCII"]
FINITE = [kind for kind in NUMBERS if kind not in ("infinite", "huge")]


def trial(random, folder, outcomes):
    """Fit a peer's model, convert it, and export the result again."""
    draw, compare = pick(
        random, [(_lightgbm, _as_lightgbm), (_xgboost, _as_xgboost), (_sklearn, _as_sklearn)]
    )
    theirs, case, y, options = draw(random)
    outcomes.describe(theirs, case)
    library = type(theirs).__module__.partition(".")[0]
    if type(theirs).__name__.endswith("Ranker"):
        options["group"] = np.full(len(y) // 20, 20)
    try:
        theirs.fit(case.X, y, **options)
    except (ValueError, TypeError, lightgbm.basic.LightGBMError):
        outcomes.count(f"{library} cannot fit the case")
        return
    try:
        ours = bocage.convert(theirs)
    except ValueError as error:
        reason = next((words for words in REFUSALS if words in str(error)), None)
        if reason is None:
            raise Mismatch(f"a wrong refusal: {error}") from None
        outcomes.count(f"{library} refused: {reason}")
        return
    ours.set_params(n_jobs=1).save(folder / "converted.bocage")
    copy = pick(
        random, [bocage.load(folder / "converted.bocage"), pickle.loads(pickle.dumps(ours))]
    )
    compare(random, theirs, copy, case, folder)
    outcomes.count(f"{library} converted")
    if library == "lightgbm" or type(theirs).__name__.startswith("Hist"):
        # They compare in float64, and their thresholds do not show whether float32 would do.
        case.X = _rounded_to_float32(case.X)
    case.X = without_tiny_values(case.X)  # nor does a split at 0 show values within 1e-35 of it
    check_exports(random, ours, case, folder, outcomes)


def _rounded_to_float32(X):
    if isinstance(X, pd.DataFrame):
        return X.assign(**{n: _rounded_to_float32(X[n]) for n in X.select_dtypes("number")})
    return X.astype(np.float32).astype(np.float64)


def _with_codes(random, case):
    """Sometimes make the first column of an array a category. Returns whether it did."""
    if not isinstance(case.X, np.ndarray) or random.random() < 0.5:
        return False
    case.X[:, 0] += 3
    return True


def _as_codes(X):
    """The array that the peers make of a frame, with a negative and an unseen code among them."""
    columns = [
        column.cat.codes.mask(column.index % 17 == 0, 99) if column.dtype == "category" else column
        for _, column in X.items()
    ]
    return np.column_stack(columns).astype(np.float64)


def _watched(random, case, y):
    """A validation set on which the best round is not the last."""
    return [(case.X, np.where(random.random(y.shape) < 0.35, random.permutation(y), y))]


def _lightgbm(random):
    name = pick(random, LIGHTGBM_OBJECTIVES)
    objective, kind = pick(random, LIGHTGBM_OBJECTIVES[name].items())
    small = {"n_estimators": 5, "num_leaves": 9, "min_child_samples": 4, "min_data_per_group": 4}
    theirs = getattr(lightgbm, name)(objective=objective, learning_rate=0.6, n_jobs=1, verbose=-1)
    theirs.set_params(**small, **pick(random, LIGHTGBM_PARAMETERS))
    case = draw_case(random, NUMBERS | CATEGORIES)
    y, options = case.target(kind), {}
    if _with_codes(random, case):
        options["categorical_feature"] = [0]
    if name != "LGBMRanker" and random.random() < 0.2:
        stopping = lightgbm.early_stopping(1, verbose=False)
        options |= {"eval_set": _watched(random, case, y), "callbacks": [stopping]}
    return theirs, case, y, options


def _as_lightgbm(random, theirs, ours, case, folder):
    path, name = folder / "source.txt", type(theirs).__name__
    theirs.booster_.save_model(path)
    if type(ours).__name__ != name:
        raise Mismatch(f"a {name} became a {type(ours).__name__}")
    from_file, probes = bocage.convert(path).booster_, draw_probes(random, ours, case.X)
    if sparse.issparse(probes):  # where LightGBM itself reads -1e-35 otherwise than in dense rows
        probes = without_tiny_values(probes)
    tables = [case.X, probes, *([_as_codes(probes)] if isinstance(probes, pd.DataFrame) else [])]
    later = {"start_iteration": 1, "num_iteration": 2} if ours.n_estimators_ > 1 else {}
    for X in tables:
        require_same("answers", answers(ours, X), answers(theirs, X), 1e-12)
        require_same("a file's answers", from_file.predict(X), theirs.booster_.predict(X), 1e-12)
        for options in ({"raw_score": True}, {"pred_leaf": True}, {"pred_contrib": True}):
            options |= pick(random, [{}, later])
            found, expected = (_dense(each.predict(X, **options)) for each in (ours, theirs))
            require_same(str(options), found, expected, 1e-9)
    if name == "LGBMClassifier":
        found, expected = (each.decision_function(probes, **later) for each in (ours, theirs))
        require_same("decision_function", found, expected, 1e-12)
    if theirs.boosting_type != "rf" and theirs.objective in ("l2", "poisson", "multiclass"):
        _check_continuing(ours, theirs, case, tables, 1e-12)


def _dense(answer):
    parts = answer if isinstance(answer, list) else [answer]
    return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])


def _check_continuing(ours, theirs, case, tables, tolerance):
    """The first rounds of a model that is trained further still answer as their source does."""
    more = type(ours)(n_estimators=2, objective=ours.objective, n_jobs=1)
    more.fit(case.X, ours.predict(case.X), init_model=theirs)
    rounds = ours.n_estimators_
    for X in tables:
        require_same("init_model", answers(more, X, rounds=rounds), answers(theirs, X), tolerance)
        require_same("init_model's leaves", more.apply(X, rounds=rounds), ours.apply(X))


def _xgboost(random):
    name = pick(random, XGBOOST_OBJECTIVES)
    objective, kind = pick(random, XGBOOST_OBJECTIVES[name].items())
    if objective == "binary:logistic" and name == "XGBClassifier":
        kind = pick(random, [kind, "labels"])
    parameters = {"objective": objective, **pick(random, XGBOOST_PARAMETERS)}
    if objective == "reg:quantileerror":
        parameters["quantile_alpha"] = pick(random, [0.3, [0.45, 0.5, 0.55]])
    is_linear = parameters.get("booster") == "gblinear"
    has_categories = not is_linear and parameters.keys().isdisjoint(["multi_strategy", "gamma"])
    kinds = ["normal", "holes", "mostly zero", "counts"] if is_linear else FINITE
    categories = [kind for kind in CATEGORIES if kind not in ("fractions", "booleans")]
    case = draw_case(random, kinds + categories * has_categories)
    y, options = case.target(kind), {}
    if has_categories and _with_codes(random, case):
        parameters["feature_types"] = ["c"] + ["q"] * (case.X.shape[1] - 1)
    if name != "XGBRanker" and random.random() < 0.3:
        parameters["early_stopping_rounds"] = 2
        options |= {"eval_set": _watched(random, case, y), "verbose": False}
    theirs = getattr(xgboost, name)(n_estimators=5, n_jobs=1, enable_categorical=has_categories)
    return theirs.set_params(max_depth=4, **parameters), case, y, options


def _as_xgboost(random, theirs, ours, case, folder):
    path, name = folder / pick(random, ["source.json", "source.ubj"]), type(theirs).__name__
    pick(random, [theirs, theirs.get_booster()]).save_model(path)
    loaded = getattr(bocage, name)(missing=theirs.missing, n_jobs=1)
    loaded.load_model(path)
    if type(ours).__name__ != name:
        raise Mismatch(f"a {name} became a {type(ours).__name__}")
    probes = draw_probes(random, ours, case.X, unseen=False, infinite=False)
    tables = [case.X, probes, *([_as_codes(probes)] if isinstance(probes, pd.DataFrame) else [])]
    has_trees = theirs.booster != "gblinear"
    for X, model in ((X, model) for X in tables for model in (ours, loaded)):
        expected = theirs.predict(X, output_margin=True, validate_features=False)
        require_same("raw scores", model.predict(X, output_margin=True), expected, FLOAT32_ERROR)
        choices = [{}, {"base_margin": random.normal(size=expected.shape).astype(np.float32)}]
        if theirs.booster == "dart":  # whose in-place prediction adds the margin for every tree
            choices.pop()
        if has_trees and ours.n_estimators_ > 1:
            choices.append({"iteration_range": (1, 2)})
        for options in choices:
            expected = answers(theirs, X, validate_features=False, **options)
            require_same(f"{list(options)}", answers(model, X, **options), expected, 1e-4)
        is_named = X is not tables[-1] or len(tables) == 2
        if has_trees and is_named and not (theirs.multi_strategy and XGBOOST_VERSION < (3, 4)):
            require_same("leaves", model.apply(X), theirs.apply(X))
    is_plain = has_trees and not (theirs.num_parallel_tree or theirs.multi_strategy)
    # Training reads absent entries as 0, and so refuses to continue such a model on sparse rows.
    if (
        is_plain
        and not sparse.issparse(case.X)
        and theirs.objective in ("count:poisson", "reg:absoluteerror")
    ):
        _check_continuing(ours, theirs, case, tables[:2], FLOAT32_ERROR)


def _sklearn(random):
    is_classifier = random.random() < 0.5
    task = "Classifier" if is_classifier else "Regressor"
    kind = pick(random, ["binary", "classes"] if is_classifier else ["real", "positive"])
    family = pick(
        random,
        [
            *("DecisionTree", "RandomForest", "ExtraTrees", "Bagging"),
            *("GradientBoosting", "HistGradientBoosting", "HistGradientBoosting"),
        ],
    )
    kinds, parameters = FINITE, {"n_estimators": 3}
    if family == "HistGradientBoosting":
        kinds, parameters = (
            [*NUMBERS, *CATEGORIES, "intervals", "decimals", "date levels"],
            {"max_iter": 4, "min_samples_leaf": 4},
        )
        losses = {"positive": ["poisson", "gamma"], "real": ["squared_error", "absolute_error"]}
        parameters["loss"] = pick(random, losses.get(kind, ["log_loss"]))
    elif family == "GradientBoosting":
        kinds = [each for each in FINITE if "holes" not in each and each != "empty"]
        losses = {"binary": ["log_loss", "exponential"], "classes": ["log_loss"]}
        parameters["loss"] = pick(random, losses.get(kind, ["squared_error", "huber", "quantile"]))
    elif family == "Bagging":
        parameters |= {"max_features": 0.7, "bootstrap_features": bool(random.integers(2))}
    else:
        parameters = {"max_depth": 6} | ({} if family == "DecisionTree" else parameters)
        kind = pick(random, [kind, "labels" if is_classifier else "columns"])
    made = getattr(tree if family == "DecisionTree" else ensemble, family + task)
    case = draw_case(random, kinds)
    return made(random_state=0, **parameters), case, case.target(kind), {}


def _as_sklearn(random, theirs, ours, case, folder):
    is_histogram = type(theirs).__name__.startswith("Hist")
    probes = draw_probes(random, ours, case.X, infinite=is_histogram)
    if type(theirs).__name__.startswith("Gradient") or sparse.issparse(probes):  # they refuse NaN
        if isinstance(probes, pd.DataFrame):
            probes = probes.fillna(0)
        else:
            values = probes.data if sparse.issparse(probes) else probes
            values[values != values] = 0
    for X in (case.X, probes):
        require_same("answers", answers(ours, X), answers(theirs, X), 1e-12)
        if hasattr(theirs, "decision_function"):
            require_same("raw scores", ours.decision_function(X), theirs.decision_function(X), 1e-9)
        if hasattr(theirs, "apply"):
            require_same("leaves", ours.apply(X), theirs.apply(X))
