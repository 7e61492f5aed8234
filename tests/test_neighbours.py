"""bocage shares a process with scikit-learn, LightGBM and XGBoost, each with its OpenMP runtime."""

import os
import subprocess
import sys

import numpy as np
import pytest

import bocage

IMPORTS = {
    "bocage": "import bocage",
    "sklearn": "import sklearn.ensemble",
    "lightgbm": "import lightgbm",
    "xgboost": "import xgboost",
}
ALTERNATE = """
import numpy as np
X = np.random.default_rng(0).normal(size=(20_000, 8))
y = X[:, 0] + X[:, 1] * X[:, 2]
ours = bocage.LGBMRegressor(n_estimators=5, n_jobs=2)
peers = [
    sklearn.ensemble.HistGradientBoostingRegressor(max_iter=2),
    lightgbm.LGBMRegressor(n_estimators=2, n_jobs=2, verbose=-1),
    xgboost.XGBRegressor(n_estimators=2, n_jobs=2),
]
for peer in peers:
    assert peer.fit(X, y).score(X, y) > 0.1
    print(ours.fit(X, y).predict(X).sum().hex())
"""


@pytest.fixture(scope="module")
def alone():
    X = np.random.default_rng(0).normal(size=(20_000, 8))
    model = bocage.LGBMRegressor(n_estimators=5, n_jobs=1).fit(X, X[:, 0] + X[:, 1] * X[:, 2])
    return model.predict(X).sum().hex()


@pytest.mark.parametrize("first", range(len(IMPORTS)), ids=IMPORTS)
def test_calls_alternate_whichever_library_is_imported_first(first, alone):
    imports = list(IMPORTS.values())
    program = "\n".join([*imports[first:], *imports[:first], ALTERNATE])
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == [alone] * 3


@pytest.mark.parametrize(("chosen", "spins"), [(None, "5000"), ("123", "123")])
def test_idle_threads_spin_briefly_unless_the_user_chose_otherwise(chosen, spins):
    waiting = ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")
    environment = {name: value for name, value in os.environ.items() if name not in waiting}
    environment |= {"OMP_DISPLAY_ENV": "verbose"} | ({"GOMP_SPINCOUNT": chosen} if chosen else {})
    program = "import os, bocage; print(os.environ.get('GOMP_SPINCOUNT'))"
    run = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True
    )
    assert run.stdout.strip() == str(chosen)
    if "GOMP_" not in run.stderr:
        pytest.skip("this build does not use GCC's OpenMP runtime")
    assert f"GOMP_SPINCOUNT = '{spins}'" in run.stderr
