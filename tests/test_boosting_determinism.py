"""A booster's bits depend on neither the thread count nor the instruction set."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from boosting_data import as_classes, fingerprint

import bocage

ROWS = 20_000  # enough for seven threads to get a share each
CASES = {
    "leaf-wise": ("LGBMRegressor", {"subsample": 0.7, "colsample_bytree": 0.8}),
    "binary goss": ("LGBMClassifier", {"data_sample_strategy": "goss", "learning_rate": 0.5}),
    "dart": ("LGBMRegressor", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
    "quantiles": ("LGBMRegressor", {"objective": "quantile", "alpha": [0.2, 0.8]}),
    "tweedie": ("LGBMRegressor", {"objective": "tweedie", "extra_trees": True}),
    "ranking": ("LGBMRanker", {}),
    "level-wise": ("XGBRegressor", {"subsample": 0.5, "sampling_method": "gradient_based"}),
    "softmax": ("XGBClassifier", {"colsample_bynode": 0.6, "max_bin": 600}),
    "exact": ("XGBRegressor", {"tree_method": "exact", "max_depth": 4}),
    "linear": ("XGBClassifier", {"booster": "gblinear"}),
    "first-order": ("GBDTRegressor", {"loss": "huber", "subsample": 0.8}),
    "first-order exact": ("GBDTClassifier", {"tree_method": "exact"}),
}


def fitted_bits(case, threads):
    name, parameters = CASES[case]
    # Made by exact arithmetic alone, so that the data is the same on every processor.
    rng = np.random.default_rng(0)
    X = rng.random((ROWS, 8))
    X[:, 3] = rng.integers(0, 30, ROWS)
    X[:, 4:6] = X[:, 4:6] < 0.1
    y = X[:, 0] * X[:, 1] + X[:, 3] % 3 + X[:, 4] + rng.random(ROWS)
    X[rng.random(ROWS) < 0.1, 1] = np.nan
    if not name.endswith("Regressor"):
        y = as_classes(y, 2 if name == "LGBMClassifier" else 3)
    data = bocage.Dataset(
        X,
        y,
        rng.uniform(1, 2, ROWS),
        qid=np.arange(ROWS) // 20 if name.endswith("Ranker") else None,
        categorical_feature=None if case == "linear" else [3],
    )
    model = getattr(bocage, name)(n_estimators=4, validation=0.1, n_jobs=threads, **parameters)
    return fingerprint(model.fit(data)) + json.dumps(model.evals_result_)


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
