"""A Dask cluster of two machines, which are network namespaces joined by a virtual cable."""

import contextlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from cluster_data import stopping_classifier, table
from conftest import model_bytes

import bocage

HOSTS = ["192.0.2.1", "192.0.2.2"]  # reserved for examples
SCHEDULER = f"tcp://{HOSTS[0]}:8786"


def models():
    return [stopping_classifier(), bocage.RandomForestClassifier(6, max_depth=5, random_state=0)]


@pytest.fixture
def machines():
    """For each, the words that run a command on it."""

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True, capture_output=True)

    names = [f"bocage-{os.getpid()}-{side}" for side in "ab"]
    with contextlib.ExitStack() as made:
        try:
            for name in names:
                ip(f"netns add {name}")
                made.callback(ip, f"netns delete {name}")
            ip(f"-n {names[0]} link add cable type veth peer name cable netns {names[1]}")
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"cannot make network namespaces, which needs iproute2 and root: {error}")
        for name, host in zip(names, HOSTS, strict=True):
            for words in (
                f"address add {host}/24 dev cable",
                "link set cable up",
                "link set lo up",
            ):
                ip(f"-n {name} {words}")
        yield [["ip", "netns", "exec", name, sys.executable] for name in names]


def test_a_fit_across_two_machines_gives_the_model_of_one_process(machines, tmp_path):
    scheduler = ["-m", "distributed.cli.dask_scheduler", "--host", HOSTS[0], "--no-dashboard"]
    worker = ["-m", "distributed.cli.dask_worker", SCHEDULER, "--nthreads", "1", "--no-nanny"]
    worker += ["--no-dashboard", "--local-directory", tmp_path]
    with contextlib.ExitStack() as running:
        for command in (machines[0] + scheduler, *(each + worker for each in machines)):
            running.callback(running.enter_context(subprocess.Popen(command)).kill)
        subprocess.run([*machines[1], __file__, tmp_path / "models"], check=True, timeout=300)
    X, _, label, _ = table()
    shared = pickle.loads((tmp_path / "models").read_bytes())
    for fitted, alone in zip(shared, models(), strict=True):
        assert model_bytes(fitted) == model_bytes(alone.fit(X, label.astype(object)))


def fit_as_client(path):
    import dask.dataframe as dd
    from distributed import Client

    X, _, label, _ = table()
    frame = X.assign(label=label)
    with Client(SCHEDULER, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        workers = sorted(client.nthreads())
        assert [worker.split("/")[-1].split(":")[0] for worker in workers] == HOSTS
        parts = [
            client.scatter(frame[start : start + 1500], workers=[workers[number % 2]])
            for number, start in enumerate(range(0, len(frame), 1500))
        ]
        rows = dd.from_delayed(parts, meta=frame[:0], verify_meta=False)
        fitted = [bocage.distributed.fit(each, rows[list(X)], rows["label"]) for each in models()]
    path.write_bytes(pickle.dumps(fitted))


if __name__ == "__main__":
    fit_as_client(Path(sys.argv[1]))
