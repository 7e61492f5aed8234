"""Small models of each family, saved and pickled, that every later release is held to.

Running this file adds those of the current format version. It never replaces a file.
"""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import bocage
from bocage.ensemble import HistGradientBoostingClassifier
from bocage.model.container import VERSION

FOLDER = Path(__file__).parent
ROWS = np.arange(120)


def frame():
    """Every kind of column, from arithmetic that is the same everywhere."""
    return pd.DataFrame(
        {
            "size": np.where(ROWS % 11 == 0, np.nan, ROWS * 37 % 101 / 8),
            "count": ROWS * 7 % 13,
            "city": np.array(["bern", "lima", "oslo", "rome", "århus", None])[ROWS % 6],
            "day": pd.to_datetime(ROWS * 5 % 17, unit="D", utc=True),
            "stamp": 2**60 + ROWS % 5,
        }
    )


def fitted_models():
    X, y = frame(), ROWS * 7 % 13 + 4.0 * (ROWS % 6 % 4) + ROWS * 37 % 101 / 20
    grade = np.digitize(y, [9, 15])
    labels, few = np.array(["low", "middle", "high"])[grade], {"n_estimators": 2, "max_depth": 3}
    auto = bocage.AutoBoostRegressor(categorical_features=["count", "size"]).fit(X, y)
    auto.model_ = replace(auto.model_, ensemble=auto.model_.ensemble.first_rounds(8), attributes={})
    return {
        "auto": auto,
        "lgbm": bocage.LGBMClassifier(**few, min_data_per_group=5).fit(X, labels),
        "lgbm_ranker": bocage.LGBMRanker(**few).fit(X, grade, qid=ROWS // 10),
        "xgb": bocage.XGBClassifier(**few).fit(X, y > 12, X_val=X, y_val=y > 11),
        "xgb_dart": bocage.XGBRegressor(**few, booster="dart", one_drop=True).fit(X, y),
        "xgb_linear": bocage.XGBRegressor(booster="gblinear").fit(X[["size", "count"]], y),
        "gbdt": bocage.GBDTRegressor(**few, loss="quantile", alpha=[0.2, 0.8]).fit(X, y),
        "random_forest": bocage.RandomForestRegressor(**few, quantile_forest=True).fit(X, y),
        "extra_trees": bocage.ExtraTreesClassifier(**few).fit(X, np.c_[grade, ROWS % 2]),
        "bagging": bocage.BaggingClassifier(n_estimators=2, max_samples=30).fit(X, labels),
    }


def fitted_since_version_3():
    """Each kind of model that an earlier reader would misread."""
    X, y = frame(), ROWS * 7 % 13 + 4.0 * (ROWS % 6 % 4) + ROWS * 37 % 101 / 20
    grade, few = np.digitize(y, [9, 15]), {"n_estimators": 3, "max_depth": 2}
    times = np.rec.fromarrays([ROWS % 4 > 0, 1 + y], names=["event", "time"])
    vector = {**few, "multi_strategy": "multi_output_tree"}
    cases = {
        "linear_leaves": (bocage.LGBMRegressor(**few, linear_tree=True), y),
        "linear_classes": (bocage.LGBMClassifier(**few, linear_tree=True), grade),
        "vector_classes": (bocage.XGBClassifier(**vector), grade),
        "vector_targets": (bocage.LGBMRegressor(**vector), np.c_[y, ROWS % 6]),
        "cox": (bocage.LGBMRegressor(**few, objective="cox"), times),
        "aft": (bocage.XGBRegressor(**few, objective="aft"), times),
        "signed_square": (bocage.LGBMRegressor(**few, reg_sqrt=True), y - 10),
        "softplus": (bocage.LGBMRegressor(**few, objective="cross_entropy_lambda"), y / 32),
        "step": (bocage.XGBClassifier(**few, objective="binary:hinge"), y > 12),
        "gaps": (bocage.XGBRegressor(**few, objective="expectile", expectile_alpha=[0.2, 0.8]), y),
        "one_vs_rest": (bocage.LGBMClassifier(**few, objective="multiclassova"), grade),
        "missing": (bocage.XGBRegressor(**few, missing=7), y),
        "zero_as_missing": (bocage.LGBMRegressor(**few, zero_as_missing=True), y),
        "lgbm_rf": (bocage.LGBMClassifier(**few, boosting_type="rf", subsample=0.7), y > 12),
        "xgb_rf": (bocage.XGBRFRegressor(**few), y),
        "hist": (HistGradientBoostingClassifier(max_iter=2, max_depth=2), grade),
        "median_forest": (bocage.RandomForestRegressor(**few, criterion="absolute_error"), y),
    }
    return {name: model.fit(X, target) for name, (model, target) in cases.items()}


def orders():
    rows = np.arange(400)
    sold = pd.Series(pd.date_range("2024-03-01", periods=400, freq="7h", tz="Europe/Paris"))
    notes = [f"Order {row}: {('broken', 'très bien', '好')[row % 3]}" for row in rows]
    X = pd.DataFrame({"sold": sold, "note": notes})
    return X, (sold.dt.hour < 9) + 2.0 * (rows % 3 == 1) + rows * 37 % 101 / 30


def summary(model):
    """The answers for the first rows, as a flat list."""
    method = getattr(model, "predict_proba", model.predict)
    parts = list(method(frame()[:12]))
    if model.model_.loss.get("name") in ("cox", "aft"):  # numpy's exp varies by processor
        parts.append(model.predict_survival(frame()[:3], [8.0, 16.0]).round(9))
    return np.concatenate([np.ravel(part) for part in parts]).tolist()


def shops(later=False):
    """Kinds of column whose reading is easily changed. `later` has values that training lacked."""
    shop = np.array([f"Shop {number}" for number in ROWS * 7 % 24], dtype=object)
    shop[ROWS % 9 == 0], shop[:3] = None, ["Kiosk", "Stall", "Van"]
    day = np.array([f"2024-01-0{1 + number}" for number in ROWS % 5], dtype=object)
    if later:
        shop[3:7], day[4] = ["Shop 99", "shop 7", " Shop 14", "kiosk"], "2024-01-09"
    size = np.array(["small", "medium", "large"])
    grade = pd.Categorical(size[ROWS % 3], size, ordered=True)
    return pd.DataFrame({"shop": shop, "day": day, "grade": grade, "wave": np.sin(ROWS)})


def with_statistics():
    """AutoBoost on so many shops that it takes their statistics, with missing as a level."""
    number = np.arange(900) % 150
    shop = np.array([f"Shop {each}" for each in number + 100 * (number > 90)], dtype=object)
    shop[number < 5] = None
    X, y = pd.DataFrame({"shop": shop}), np.where(number < 5, 30, number * 37 % 17)
    auto = bocage.AutoBoostRegressor().fit(X, y)
    assert auto.model_.schema.lookups
    auto.model_ = replace(auto.model_, ensemble=auto.model_.ensemble.first_rounds(12))
    return auto


def with_arithmetic():
    """AutoBoost with pairs and projections, in a file that is large enough to be compressed."""
    X = pd.concat([frame()] * 8, ignore_index=True)
    X[["size", "count"]] += np.random.RandomState(0).normal(size=(len(X), 2))
    auto = bocage.AutoBoostRegressor().fit(X, np.sin(X["size"] - 0.6 * X["count"]).fillna(0))
    auto.model_ = replace(auto.model_, ensemble=auto.model_.ensemble.first_rounds(12))
    assert any(name.startswith("projection") for name in auto.derived_features_)
    return auto


def fitted_on_shops():
    X = shops()
    y = np.where(X["shop"].isna(), 30, ROWS * 7 % 24) + ROWS % 5 + 2.0 * (ROWS % 3 == 1)
    few = {"n_estimators": 3, "max_depth": 4}
    lgbm = bocage.LGBMRegressor(**few, min_child_samples=5, min_data_per_group=5, cat_smooth=1)
    xgb = bocage.XGBRegressor(**few).fit(X, y)
    return {
        "auto": with_statistics(),
        "lgbm": lgbm.fit(X, y, eval_set=[(X, y)]),
        "lgbm_booster": lgbm.booster_,
        "xgb": xgb,
        "xgb_booster": xgb.get_booster(),
        "offset": bocage.GBDTRegressor(**few).fit(X, y, offset=ROWS / 10),
        "forest": bocage.RandomForestRegressor(**few).fit(X, y),
        "folds": bocage.cv(bocage.XGBRegressor(**few), X, y, cv=2),
        "dataset": bocage.Dataset(np.c_[ROWS % 4], ROWS % 4 * 2.0, categorical_feature=[0]),
    }


def order_summary(model):
    rows = orders()[0][90:112]  # the clocks change among these
    return np.c_[model.predict(rows), model.predict_interval(rows)].ravel().tolist()


def shop_summary(name, thing):
    """The answers of one of `fitted_on_shops`, as a flat list."""
    X = shops(later=True)[:12]
    match name:
        case "xgb_booster":
            return [thing.num_boosted_rounds(), *thing.get_score().values()]
        case "offset":
            return thing.predict(X, offset=ROWS[:12] / 5).tolist()
        case "folds":
            return [*thing.predictions[:12].tolist(), *thing.models[1].predict(X).tolist()]
        case "dataset":
            model = bocage.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0).fit(thing)
            return model.predict(np.c_[ROWS[:4]]).round(6).tolist()
    return thing.predict(X).tolist()


def add_current_version():
    folder = FOLDER / f"version_{VERSION}"
    folder.mkdir()
    newer = fitted_since_version_3() | {"arithmetic": with_arithmetic()}
    samples = {name: (model, summary(model)) for name, model in (fitted_models() | newer).items()}
    for name, thing in fitted_on_shops().items():
        samples[f"shops_{name}"] = thing, shop_summary(name, thing)
    auto = bocage.AutoBoostRegressor(intervals=True).fit(*orders())
    assert auto.model_.schema.formulas and auto.model_.schema.words
    samples["orders_auto"] = auto, order_summary(auto)
    for name, (thing, _) in samples.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing))
        if hasattr(thing, "save") and (name in newer or name.startswith(("shops_", "orders_"))):
            thing.save(folder / f"{name}.bocage")
    lines = [f' "{name}": {json.dumps(answers)}' for name, (_, answers) in samples.items()]
    (folder / "predictions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    add_current_version()
