"""Training on a real Dask cluster, whose two workers pass for two hosts on loopback."""

import contextlib
import gc
import os
import signal
import ssl
import subprocess
import sys
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from cluster_data import intrude, kill_rank, stopping_classifier, table, write_certificate
from conftest import model_bytes
from distributed import Client, LocalCluster, Security, futures_of, wait

import bocage
import bocage.distributed
from bocage.callbacks import Checkpoint
from bocage.distributed import fitting

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="workers need Linux or macOS")

X, VALUE, LABEL, WEIGHT = table()
FRAME = X.assign(label=LABEL, weight=WEIGHT)
NO_DASHBOARD = {
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"threads_per_worker": 1, "local_directory": tmp_path_factory.mktemp("dask")}
    options |= {"host": "127.0.0.1", **NO_DASHBOARD}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        worker = cluster.new_spec
        for host in ("127.0.0.1", "127.0.0.2"):
            cluster.worker_spec[host] = {**worker, "options": {**worker["options"], "host": host}}
        cluster.scale(2)
        client.wait_for_workers(2)
        yield client


def rank_processes():
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] if "bocage.distributed" in process.cmdline() else []
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def dealt_out(client):
    """FRAME in uneven partitions, one of them empty, that alternate between the workers."""
    workers, bounds = sorted(client.nthreads()), [0, 700, 700, 2500, 3100, 5000, len(X)]
    parts = [
        client.scatter(FRAME[bounds[at] : bounds[at + 1]], workers=[workers[owner]], hash=False)
        for at, owner in enumerate([1, 0, 1, 0, 0, 1])
    ]
    frame = client.persist(dd.from_delayed(parts, meta=FRAME[:0], verify_meta=False))
    wait(frame)
    return frame


def test_partitions_stay_where_they_are_and_a_killed_rank_resumes_to_the_same_model(
    client, tmp_path
):
    frame, path = dealt_out(client), tmp_path / "checkpoint"
    homes = client.who_has(futures_of(frame))
    assert len(set(map(tuple, homes.values()))) == 2

    def fit(*callbacks):
        rows = frame[list(X)], frame["label"], frame["weight"]
        callbacks = [Checkpoint(path, period=2), *callbacks]
        return bocage.distributed.fit(
            stopping_classifier(), *rows, callbacks=callbacks, eval_set=[rows[:2]]
        )

    with pytest.raises(RuntimeError, match="A rank was killed"):
        fit(kill_rank(1, iteration=2))
    assert bocage.load(path).n_estimators_ == 2
    labels = FRAME["label"]
    whole = stopping_classifier().fit(X, labels, WEIGHT, eval_set=[(X, labels)])
    assert model_bytes(fit()) == model_bytes(whole)
    assert client.who_has(futures_of(frame)) == homes
    assert rank_processes() == []


def test_a_forest_on_arrays_with_its_warnings(client):
    numbers = X[["size", "gaps", "late"]].to_numpy()
    model = bocage.RandomForestRegressor(n_estimators=3, max_depth=4, oob_score=True)
    arrays = da.from_array(numbers, chunks=(2500, 2)), da.from_array(VALUE, chunks=2500)
    with pytest.warns(UserWarning):  # three bags leave some rows in all of them
        shared = model_bytes(bocage.distributed.fit(model, *arrays, client=client))
    with pytest.warns(UserWarning):
        assert shared == model_bytes(model.fit(numbers, VALUE))


def test_an_error_on_a_rank_reaches_the_caller(client):
    frame, X_val = dealt_out(client), da.ones((9, 6))
    with pytest.raises(ValueError, match="y_val contains NaN"):
        bocage.distributed.fit(
            bocage.XGBRegressor(),
            frame[list(X)],
            frame["weight"],
            X_val=X_val,
            y_val=da.full(9, np.nan),
        )


def test_a_rank_that_cannot_start_does_not_hang_the_others(client):
    first_worker = client.run(os.getpid)[min(client.nthreads())]

    class Unloadable:
        def __call__(self, env):
            pass

        def __reduce__(self):
            return Unloadable.load, ()

        @staticmethod
        def load():
            if os.getppid() == first_worker:
                raise ImportError("not installed here")
            return Unloadable()

    frame = dealt_out(client)
    with pytest.raises(RuntimeError, match="could not start"):
        rows = frame[list(X)], frame["weight"]
        bocage.distributed.fit(bocage.LGBMRegressor(), *rows, callbacks=[Unloadable()])


def test_a_job_listens_on_loopback_alone_and_strangers_get_nowhere(client, tmp_path, monkeypatch):
    run_ranks, strangers = fitting._run_ranks, contextlib.ExitStack()

    def with_strangers_first(client, fit_id, seats):
        sockets = [each for rank in rank_processes() for each in rank.net_connections()]
        assert sorted(each.laddr for each in sockets) == sorted(seat.address for seat in seats)
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1", "127.0.0.2"}
        for seat in seats:
            strangers.enter_context(intrude(seat.address, tmp_path / "broken into"))
        return run_ranks(client, fit_id, seats)

    def check_sockets(env):
        sockets = psutil.Process().net_connections()
        assert [each.status for each in sockets] == ["ESTABLISHED"] * 2
        assert all(
            end.ip.startswith("127.") for each in sockets for end in (each.laddr, each.raddr)
        )

    monkeypatch.setattr(fitting, "_run_ranks", with_strangers_first)
    frame, model = dealt_out(client), bocage.LGBMRegressor(n_estimators=3)
    with strangers:
        bocage.distributed.fit(model, frame[list(X)], frame["weight"], callbacks=[check_sockets])
    assert not (tmp_path / "broken into").exists()
    assert model_bytes(model) == model_bytes(model.fit(X, FRAME["weight"]))


ENDLESS_FIT = """
import pathlib, signal, sys
import bocage, dask.array as da, distributed

signal.signal(signal.SIGINT, signal.default_int_handler)
X, mark = da.random.default_rng(0).random((2000, 2), chunks=500), pathlib.Path(sys.argv[2])
with distributed.Client(sys.argv[1]):
    model = bocage.LGBMRegressor(n_estimators=10**6, tree_learner="feature")
    bocage.distributed.fit(model, X, X[:, 0], callbacks=[lambda env: mark.touch()])
"""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_ranks_end_with_their_client(client, tmp_path, ending):
    mark = tmp_path / "training"
    command = [sys.executable, "-c", ENDLESS_FIT, client.scheduler.address, mark]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as program:
        try:
            wait_until(lambda: mark.exists() or program.poll() is not None)
            assert len(rank_processes()) == 2
            program.send_signal(getattr(signal, ending))
            errors = program.communicate(timeout=120)[1]
        finally:
            program.kill()
    assert ("KeyboardInterrupt" in errors) == (ending == "SIGINT")
    wait_until(lambda: not rank_processes())


@pytest.mark.parametrize("protocol", ["inproc://", "tls://"])
def test_ranks_use_tls_if_dask_does(tmp_path, protocol):
    options = {"protocol": protocol, "local_directory": tmp_path, **NO_DASHBOARD}
    if is_encrypted := protocol == "tls://":
        file = write_certificate(tmp_path)
        roles = {f"tls_{role}_cert": file for role in ("client", "scheduler", "worker")}
        options["security"] = Security(tls_ca_file=file, **roles)

    def check_links(env):
        links = [each for each in gc.get_objects() if type(each) is ssl.SSLSocket]
        assert [link.version() for link in links] == ["TLSv1.3"] * 2 * is_encrypted
        assert {each.laddr.ip for each in psutil.Process().net_connections()} == {"127.0.0.1"}

    numbers = X[["size", "gaps", "late"]].to_numpy()
    model = bocage.LGBMRegressor(n_estimators=2, tree_learner="feature")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster,
        Client(cluster, set_as_default=False) as own_client,
    ):
        arrays = da.from_array(numbers, chunks=2500), da.from_array(VALUE, chunks=2500)
        bocage.distributed.fit(model, *arrays, client=own_client, callbacks=[check_links])
    assert model_bytes(model) == model_bytes(model.fit(numbers, VALUE))


def test_rows_that_do_not_line_up_are_refused(client):
    model, features = bocage.LGBMRegressor(), da.ones((10, 2), chunks=5)
    with pytest.raises(TypeError, match="y must be a Dask"):
        bocage.distributed.fit(model, features, np.ones(10))
    for chunks in (10, ((4, 6),)):
        with pytest.raises(ValueError, match="Partition them alike"):
            bocage.distributed.fit(model, features, da.ones(10, chunks=chunks))


def test_predictions_are_those_of_the_model(client):
    model, frame = bocage.LGBMClassifier(n_estimators=2).fit(X, LABEL), dealt_out(client)[list(X)]
    labels = bocage.distributed.predict(model, frame).compute()
    assert labels.index.equals(X.index)
    assert labels.tolist() == model.predict(X).tolist()
    probabilities = bocage.distributed.predict(model, frame, method="predict_proba").compute()
    pd.testing.assert_frame_equal(
        probabilities, pd.DataFrame(model.predict_proba(X)), check_exact=True
    )

    numbers = X[["size", "gaps", "late"]].to_numpy()
    array, offset = da.from_array(numbers, chunks=(2500, 2)), da.from_array(WEIGHT, chunks=2500)
    model.fit(numbers, VALUE > 1, offset=WEIGHT)
    for method in ("predict", "predict_proba"):
        answers = bocage.distributed.predict(model, array, offset=offset, method=method)
        expected = getattr(model, method)(numbers, offset=WEIGHT)
        assert (answers.shape, answers.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(answers.compute(), expected)


def test_a_lost_worker_ends_the_fit(client):
    """Last, since it damages the cluster."""

    def kill_worker(env):
        if env.model.rank == 0 and env.iteration == 1:
            os.kill(os.getppid(), signal.SIGKILL)

    frame, model = dealt_out(client), bocage.LGBMRegressor(n_estimators=10**6, num_leaves=2)
    with pytest.raises(RuntimeError, match=r"was lost|was killed"):
        bocage.distributed.fit(model, frame[list(X)], frame["weight"], callbacks=[kill_worker])
