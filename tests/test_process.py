"""Living in someone else's process: forks, threads, signals, and memory that runs out."""

import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from conftest import FAMILIES, model_bytes, with_set_rounds
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from test_hard_inputs import noisy
from threadpoolctl import threadpool_limits

import bocage
from bocage import _core
from bocage.data import Schema
from bocage.model import Model
from bocage.support import threads

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


def fit_and_predict(model):
    X, y = noisy(6000)
    return model.fit(X, y).predict(X).tobytes()


def small(family):
    return family.regressor(n_estimators=4, n_jobs=2)


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_the_same_values(family):
    expected = fit_and_predict(small(family))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_and_predict, [small(family)]).get(timeout=60) == expected


def test_joblib_workers_get_the_same_values_and_share_the_cores():
    models = [small(family) for family in FAMILIES.values()]
    X, y = noisy(6000)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        parallel = joblib.Parallel(n_jobs=2, max_nbytes=1000)
        fitted = parallel(joblib.delayed(model.fit)(X, y) for model in models)
        assert parallel([joblib.delayed(threads.default_threads)()]) == [1]
    assert [model.predict(X).tobytes() for model in fitted] == list(map(fit_and_predict, models))


def test_python_threads_fit_their_own_models_and_share_one(family):
    X, y = noisy(6000)
    shared = small(family).fit(X, y)
    with ThreadPoolExecutor(6) as pool:
        # The first predictions race to prepare the model.
        parts = list(pool.map(shared.predict, np.split(X, [1, 2, 10, 100, 1000, 3000])))
        fits = set(pool.map(fit_and_predict, [small(family) for _ in range(4)]))
    assert fits == {np.concatenate(parts).tobytes()}


def test_the_default_thread_count_follows_threadpoolctl():
    with threadpool_limits(1):
        assert threads.resolve_threads(None) == threads.resolve_threads(-1) == 1
        assert threads.resolve_threads(7) == 7


@linux_only
def test_the_default_thread_count_follows_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert threads.resolve_threads(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({}, 8),
    ],
)
def test_the_default_thread_count_follows_a_containers_quota(files, cores, monkeypatch, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr(threads, "_quota", threads._quota.__wrapped__)
    monkeypatch.setattr(_core, "usable_cores", lambda: list(range(8)))
    monkeypatch.setattr(_core, "openmp_thread_limit", lambda: 64)
    assert [threads.resolve_threads(n) for n in (None, -1, -2, -9)] == [cores, cores, cores - 1, 1]


@pytest.mark.parametrize("n_jobs", [1.5, "2", True, _core.MAX_THREADS + 1])
def test_a_bad_thread_count_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        threads.resolve_threads(n_jobs)


@with_set_rounds
def test_ctrl_c_leaves_the_trees_so_far(family):
    X, y = noisy(3000)
    small(family).fit(X, y)  # so that no import is interrupted
    model = family.regressor(n_estimators=100_000, n_jobs=2)
    # Processor time, which a busy machine does not stretch.
    press_at, done = time.process_time() + 0.15, threading.Event()

    def press():
        while not done.wait(0.01):
            if time.process_time() > press_at:
                return signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        done.set()
        signal.signal(signal.SIGINT, before)
    assert 0 < model.model_.ensemble.rounds < 20_000
    assert model.score(X, y) > 0.1


OUT_OF_MEMORY = """
import resource
import numpy as np
from conftest import FAMILIES

values = np.random.default_rng(0).random(3_000_100)
X, y = np.lib.stride_tricks.sliding_window_view(values, 101), values[100:]
models = [family.regressor(n_estimators=2, n_jobs=2) for family in FAMILIES.values()]
expected = [model.fit(X[:999], y[:999]).predict(X[:9]) for model in models]
with open("/proc/self/statm") as status:
    used = int(status.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**26, resource.getrlimit(resource.RLIMIT_AS)[1]))
for model, before in zip(models, expected):
    try:
        model.fit(X, y)
    except MemoryError:
        print(np.array_equal(model.predict(X[:9]), before))
"""


@linux_only
def test_running_out_of_memory_is_a_memory_error():
    paths = [str(Path(__file__).parent), *sys.path]
    run = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path = {paths}\n{OUT_OF_MEMORY}"],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.stdout.split() == ["True"] * len(FAMILIES), run.stderr


NO_MORE_THREADS = """
import resource
import numpy as np
import bocage

X = np.random.default_rng(0).random((20_000, 8))
model = bocage.RandomForestRegressor(8, max_depth=3, n_jobs=1)
expected = model.fit(X, X[:, 0]).predict(X)
with open("/proc/self/statm") as status:
    used = int(status.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, resource.getrlimit(resource.RLIMIT_AS)[1]))
print(np.array_equal(model.set_params(n_jobs=8).fit(X, X[:, 0]).predict(X), expected))
"""


@linux_only
def test_a_fit_goes_on_when_the_system_refuses_threads():
    # Each new thread would need a stack of 1 GB.
    command = ["sh", "-c", 'ulimit -s 1000000 && exec "$@"', "sh", sys.executable, "-c"]
    run = subprocess.run([*command, NO_MORE_THREADS], capture_output=True, text=True, timeout=300)
    assert run.stdout.split() == ["True"], run.stderr


LEFT_RUNNING = """
import sys, threading, time
import numpy as np
import bocage

X = np.random.default_rng(0).normal(size=(20_000, 5))
y, model = X[:, 0], bocage.LGBMRegressor(n_estimators=20, n_jobs=2).fit(X, X[:, 0])

def repeat(work):
    while True:
        work()

for work in (
    lambda: model.predict(X),
    lambda: bocage.RandomForestRegressor(5000, max_depth=3, n_jobs=2).fit(X, y),
):
    threading.Thread(target=repeat, args=[work], daemon=True).start()
time.sleep(1)

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # so that every thread asks for the GIL while the interpreter exits

sys.lingering = Lingering()
"""


def test_the_interpreter_exits_cleanly_while_daemon_threads_are_in_the_engine():
    command = [sys.executable, "-c", LEFT_RUNNING]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (run.returncode, run.stderr) == (0, "")


def test_a_python_loss_may_call_the_engine_on_threads_of_its_own():
    X, y = noisy(6000)
    teacher = bocage.RandomForestRegressor(4, n_jobs=2).fit(X, y)

    def fit(answers):
        model = bocage.LGBMRegressor(n_estimators=3, n_jobs=2)
        model.set_params(objective=lambda y, scores: (scores - answers(), np.ones_like(y)))
        return model.fit(X, y).predict(X)

    known = teacher.predict(X)
    assert_array_equal(fit(lambda: teacher.predict(X)), fit(lambda: known))


ENGINE_CLASSES = [
    each
    for each in vars(_core).values()
    if isinstance(each, type) and not issubclass(each, Exception)
]


@pytest.mark.parametrize("kind", ENGINE_CLASSES, ids=lambda kind: kind.__name__)
def test_an_object_of_the_engine_is_copied_or_refused_and_never_crashes(kind):
    ways = [copy.copy, copy.deepcopy]
    ways += [
        lambda each, protocol=protocol: pickle.loads(pickle.dumps(each, protocol))
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1)
    ]
    members = getattr(kind, "__members__", {}).values()
    for member in members:
        assert [way(member) for way in ways] == [member] * len(ways)

    bare = kind.__new__(kind)
    for way in [*ways, kind.__reduce__]:
        with pytest.raises(TypeError):
            way(bare)
    for name, attribute in vars(kind).items():
        if type(attribute) is property and name != "name":
            with pytest.raises((TypeError, RuntimeError)):
                getattr(bare, name)


def test_a_failed_fit_changes_nothing(family):
    X, y = noisy()
    model = family.classifier(n_estimators=3)
    unreadable = np.array([[1, {}]] * 300, dtype=object)
    with pytest.raises(ValueError, match="Column 1"):
        model.fit(unreadable, y > 0)
    for name in ("classes_", "n_features_in_", "feature_importances_"):
        assert not hasattr(model, name)
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = model_bytes(model.fit(X, y > 0))
    with pytest.raises(ValueError, match="Column 1"):
        model.fit(unreadable, np.digitize(y, [-1, 1]))
    assert model_bytes(model) == before


def on_a_small_stack(work):
    before = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(before)


def test_a_tree_100_000_levels_deep_needs_no_stack(tmp_path):
    # Node 2k asks whether x <= k. If so it answers k, and if not it goes on to node 2k + 2.
    depth = 100_000
    nodes = np.arange(2 * depth + 1)
    splits = (nodes % 2 == 0) & (nodes < 2 * depth)
    rows = np.where(splits, depth + 1 - nodes // 2, 1)
    tree = _core.Tree(
        np.where(splits, 0, _core.LEAF),
        np.where(splits, nodes + 1, nodes // 2),
        nodes // 2,
        np.arange(depth + 1),
        count=rows,
        hessian=rows,
        gain=splits,
    )
    model = bocage.RandomForestRegressor(n_jobs=1)
    model.model_ = Model(_core.Ensemble(1, [0], [tree], average=True), Schema(1))
    X = np.array([[0], [777], [depth - 1], [depth]] * 20)

    def use():
        model.save(tmp_path / "deep")
        again = pickle.loads(pickle.dumps(bocage.load(tmp_path / "deep")))
        assert_array_equal(again.predict(X), X[:, 0])
        assert_array_equal(again.predict(X[-1:]), [depth])
        assert_allclose(again.shap_values(X[:4])[:, 0] + again.expected_value_, X[:4, 0], atol=0.1)
        assert again.feature_importances_.tolist() == [1]
        assert len(again.trees_to_dataframe()) == len(nodes)

    on_a_small_stack(use)


def test_growing_a_deep_tree_needs_no_stack():
    # Labels that alternate along a line are best split one row at a time.
    X, y = np.arange(4000).reshape(-1, 1), np.arange(4000) % 2
    model = bocage.RandomForestClassifier(1, bootstrap=False, tree_method="exact", n_jobs=1)
    assert_array_equal(on_a_small_stack(lambda: model.fit(X, y).predict(X)), y)
