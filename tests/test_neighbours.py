"""bocage shares a process with scikit-learn, LightGBM and XGBoost, each with its OpenMP runtime."""

import os
import subprocess
import sys

import numpy as np
import pytest

import bocage
from bocage.support.threads import default_threads

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")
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


def output_of(lines, settings=None):
    usual = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command, environment = [sys.executable, "-c", "\n".join(lines)], usual | (settings or {})
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


@pytest.fixture(scope="module")
def alone():
    X = np.random.default_rng(0).normal(size=(20_000, 8))
    model = bocage.LGBMRegressor(n_estimators=5, n_jobs=1).fit(X, X[:, 0] + X[:, 1] * X[:, 2])
    return model.predict(X).sum().hex()


@pytest.mark.parametrize("first", range(len(IMPORTS)), ids=IMPORTS)
def test_calls_alternate_whichever_library_is_imported_first(first, alone):
    imports = list(IMPORTS.values())
    assert output_of([*imports[first:], *imports[:first], ALTERNATE]) == [alone] * 3


FORK = """
import multiprocessing, os
import numpy as np
X = np.random.default_rng(0).normal(size=(20_000, 8))
y = X[:, 0] + X[:, 1] * X[:, 2]

def ours(_=None):
    import bocage
    threads = len(os.listdir("/proc/self/task"))
    total = bocage.LGBMRegressor(n_estimators=5, n_jobs=2).fit(X, y).predict(X).sum()
    return total.hex(), len(os.listdir("/proc/self/task")) > threads

sklearn.ensemble.HistGradientBoostingRegressor(max_iter=2).fit(X, y)
lightgbm.LGBMRegressor(n_estimators=2, n_jobs=2, verbose=-1).fit(X, y)
xgboost.XGBRegressor(n_estimators=2, n_jobs=2).fit(X, y)
for _ in range(2):  # before and after the parent has threads of bocage's
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*pool.apply_async(ours).get(timeout=60))
    ours()
"""


@linux_only
@pytest.mark.parametrize("order", ["bocage lightgbm xgboost sklearn", "xgboost lightgbm sklearn"])
def test_a_child_that_is_forked_after_the_peers_ran_has_its_threads(order, alone):
    assert output_of([*map(IMPORTS.get, order.split()), FORK]) == [alone, "True"] * 2


THREADS = """
import numpy as np, threadpoolctl
print(bocage.build_info()["threads"])
with threadpoolctl.threadpool_limits(1):
    print(bocage.build_info()["threads"])
forest, X = bocage.RandomForestRegressor(4), np.random.default_rng(0).normal(size=(5000, 4))
before = set(os.listdir("/proc/self/task"))
forest.fit(X, X[:, 0])
helpers = set(os.listdir("/proc/self/task")) - before
print(sum(len(os.sched_getaffinity(int(each))) for each in helpers), len(os.sched_getaffinity(0)))
"""
CORES = sorted(os.sched_getaffinity(0))[:2] if sys.platform == "linux" else []
BIND = {"OMP_PROC_BIND": "true"}


@pytest.mark.skipif(len(CORES) < 2 or default_threads() < 2, reason="needs two cores, on Linux")
@pytest.mark.parametrize(
    ("settings", "cores", "order", "expected"),
    [
        # The threads; those under threadpoolctl; the cores of the helper; those of the caller.
        (BIND, 2, "bocage", "2 1 2 2"),
        ({"OMP_PLACES": "threads"}, 2, "sklearn lightgbm bocage", "2 1 2 1"),
        ({"GOMP_CPU_AFFINITY": " ".join(map(str, CORES))}, 2, "bocage xgboost", "2 1 2 1"),
        ({"JOBLIB_MULTIPROCESSING": "0"}, 2, "bocage", "2 1 2 2"),
        (BIND, 1, "bocage", "1 1 0 1"),
        (BIND | {"OMP_NUM_THREADS": "1"}, 2, "bocage", "1 1 0 2"),
        ({"OMP_THREAD_LIMIT": "1"}, 2, "bocage", "1 1 0 2"),
    ],
    ids=str,
)
def test_only_true_limits_cut_the_threads(settings, cores, order, expected):
    confine = f"import os; os.sched_setaffinity(0, {CORES[:cores]})"
    lines = [confine, *map(IMPORTS.get, order.split()), THREADS]
    assert output_of(lines, settings) == expected.split()
