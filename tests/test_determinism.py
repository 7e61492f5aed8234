"""A model's bits depend on neither the thread count nor the instruction set."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from boosting_data import as_classes, fingerprint

import bocage

ROWS = 20_000  # enough for seven threads to get a share each
#: Past 100,000, 131,072 and 250,000 training rows the engine shares out its work in other ways.
MANY_ROWS = 300_000
VECTOR = {"multi_strategy": "multi_output_tree"}
CASES = {
    "leaf-wise": ("LGBMRegressor", {"subsample": 0.7, "colsample_bytree": 0.8}),
    "binary goss": ("LGBMClassifier", {"data_sample_strategy": "goss", "learning_rate": 0.5}),
    "dart": ("LGBMRegressor", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
    "quantiles": ("LGBMRegressor", {"objective": "quantile", "alpha": [0.2, 0.8]}),
    "tweedie": ("LGBMRegressor", {"objective": "tweedie", "extra_trees": True}),
    "linear leaves": ("LGBMRegressor", {"linear_tree": True, "objective": "l1", "subsample": 0.7}),
    "vector classes": ("LGBMClassifier", {**VECTOR, "classes": 11, "subsample": 0.7}),
    "vector quantiles": ("LGBMRegressor", {**VECTOR, "objective": "quantile", "alpha": [0.2, 0.8]}),
    "linear softmax": ("LGBMClassifier", {"linear_tree": True, "classes": 3}),
    "averaged": ("LGBMClassifier", {"boosting": "rf", "neg_bagging": 0.4, "fc": [0.5, 1] * 4}),
    "weighted features": ("XGBRFRegressor", {"missing": 0, "feature_weights": range(8)}),
    "ranking": ("LGBMRanker", {}),
    "level-wise": ("XGBRegressor", {"subsample": 0.5, "sampling_method": "gradient_based"}),
    "softmax": ("XGBClassifier", {"colsample_bynode": 0.6, "max_bin": 600}),
    "exact": ("XGBRegressor", {"tree_method": "exact", "max_depth": 4}),
    "linear": ("XGBClassifier", {"booster": "gblinear"}),
    "first-order": ("GBDTRegressor", {"loss": "huber", "subsample": 0.8}),
    "first-order exact": ("GBDTClassifier", {"tree_method": "exact"}),
    "forest": ("RandomForestClassifier", {}),
    "forest on bins": ("RandomForestRegressor", {"tree_method": "hist", "max_features": 0.5}),
    "extra trees": ("ExtraTreesRegressor", {"max_leaf_nodes": 500}),
    "bagging": ("BaggingClassifier", {"max_features": 0.6, "max_samples": 0.5}),
    "auto": ("AutoBoostClassifier", {"rows": 1500}),
    "auto regression": ("AutoBoostRegressor", {"rows": 1500}),
    "large leaf-wise": ("LGBMRegressor", {"rows": MANY_ROWS, "subsample": 0.95}),
    "large softmax": ("XGBClassifier", {"rows": MANY_ROWS}),
    "middling softmax": ("LGBMClassifier", {"rows": 120_000, "classes": 3}),
    "large forest": ("RandomForestRegressor", {"rows": MANY_ROWS, "max_depth": 6}),
}


def fitted_bits(case, threads):
    name, parameters = CASES[case][0], dict(CASES[case][1])
    rows = parameters.pop("rows", ROWS)
    classes = parameters.pop("classes", 2 if name == "LGBMClassifier" else 3)
    # Made by exact arithmetic alone, so that the data is the same on every processor.
    rng = np.random.default_rng(0)
    X = rng.random((rows, 8))
    X[:, 3] = rng.integers(0, 30, rows)
    X[:, 4:6] = X[:, 4:6] < 0.1
    y = X[:, 0] * X[:, 1] + X[:, 3] % 3 + X[:, 4] + rng.random(rows)
    X[rng.random(rows) < 0.1, 1] = np.nan
    if not name.endswith("Regressor"):
        y = as_classes(y, classes)
    if name.startswith(("LGBM", "XGB", "GBDT")):
        parameters["validation"] = 0.1
    if not name.startswith("Auto"):
        parameters["n_estimators"] = 4
    model = getattr(bocage, name)(n_jobs=threads, random_state=0, **parameters)
    data = pd.DataFrame(X).astype({3: float if case == "linear" else "category"})
    queries = {"qid": np.arange(rows) // 20} if name.endswith("Ranker") else {}
    model.fit(data, y, sample_weight=rng.uniform(1, 2, rows), **queries)
    return fingerprint(model) + json.dumps(getattr(model, "evals_result_", None))


@pytest.fixture(scope="module")
def on_one_thread():
    return {case: fitted_bits(case, 1) for case in CASES}


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize("case", CASES)
def test_threads_do_not_change_the_model(case, threads, on_one_thread):
    assert fitted_bits(case, threads) == on_one_thread[case]


@pytest.mark.parametrize("isa", ["baseline", "avx2"])  # against the best that is here
def test_the_instruction_set_does_not_change_the_model(isa, on_one_thread):
    child = subprocess.run(
        [sys.executable, __file__],
        env={**os.environ, "BOCAGE_ISA": isa},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert json.loads(child.stdout) == on_one_thread


if __name__ == "__main__":
    print(json.dumps({case: fitted_bits(case, 1) for case in CASES}))
