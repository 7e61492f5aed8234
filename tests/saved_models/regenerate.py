"""Write a small model of each family, with its predictions, for later versions to be held to.

Run this only when the format changes before the first release, or to add a family.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import bocage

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


def summary(model):
    """The answers for the first rows, as a flat list."""
    method = getattr(model, "predict_proba", model.predict)
    return np.concatenate([np.ravel(part) for part in method(frame()[:12])]).tolist()


if __name__ == "__main__":
    lines = []
    for name, model in fitted_models().items():
        model.save(FOLDER / f"{name}.bocage")
        lines.append(f' "{name}": {json.dumps(summary(model))}')
    (FOLDER / "predictions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
