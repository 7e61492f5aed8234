"""Data whose shards differ, and what tests of several processes share."""

import contextlib
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig

import numpy as np
import pandas as pd
import pytest

import bocage

#: Every byte stays on loopback. Waiting ranks sleep, since tests run more of them than cores.
MPI_SETTINGS = {
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
}
MPIEXEC = shutil.which("mpiexec.hydra", path=sysconfig.get_path("scripts"))


def mpi_command(ranks, *arguments):
    on_loopback = ["-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1"]
    return [MPIEXEC, *on_loopback, "-n", str(ranks), sys.executable, "-m", "mpi4py", *arguments]


def table(rows=6000, seed=0):
    """X, a number, three classes and light weights.

    Only the last third has the class "rare", the city "Oslo" and any value of `late`. The first
    row and a tenth of the others weigh nothing.
    """
    random = np.random.default_rng(seed)
    is_late = np.arange(rows) > rows * 2 // 3
    X = pd.DataFrame(
        {
            "size": random.normal(size=rows),
            "gaps": np.where(random.random(rows) < 0.2, np.nan, random.random(rows)),
            "late": np.where(is_late, random.random(rows), np.nan),
            "city": random.choice(["Lima", "Kyiv", "Pune", "Baku", "Apia", "Doha"], rows),
            "shop": pd.Categorical(random.integers(30, size=rows)),
            "flag": random.random(rows) < 0.1,
        }
    )
    X.loc[is_late & (X["size"] > 1), "city"] = "Oslo"
    value = X["size"] + X["gaps"].isna() + (X["city"] < "L") + X["shop"].astype(int) % 3
    value = value.to_numpy() + random.normal(size=rows)
    label = np.where(is_late & (value > 3), "rare", np.where(value > 1.5, "high", "low"))
    weight = random.random(rows) * (random.random(rows) > 0.1) * (np.arange(rows) > 0)
    return X, value, label, weight


def stopping_classifier(**parameters):
    """Samples rows and features, holds rows out, and stops well before its last round."""
    usual = {"n_estimators": 60, "learning_rate": 0.7, "num_leaves": 6, "n_jobs": 1}
    sampling = {"subsample": 0.7, "colsample_bytree": 0.8, "subsample_for_bin": 1000}
    stopping = {"validation": 0.2, "early_stopping_rounds": 3}
    return bocage.LGBMClassifier(**usual | sampling | stopping | parameters)


def kill_rank(rank, iteration):
    """A callback that kills one rank after a round, with no chance to tell the others."""

    def kill(env):
        if env.model.rank == rank and env.iteration == iteration:
            os.kill(os.getpid(), signal.SIGKILL)

    return kill


@contextlib.contextmanager
def intrude(address, mark):
    """Connections to a test's own rank: silent, brief, and with a pickle that would make `mark`."""

    class Harmful:
        def __reduce__(self):
            return os.mkdir, (str(mark),)

    socket.create_connection(address).close()
    with contextlib.ExitStack() as stack:
        messages = [b"", b"x", bytes(64), pickle.dumps(Harmful()) * 9, b"GET / HTTP/1.1\r\n" * 99]
        links = [stack.enter_context(socket.create_connection(address)) for _ in messages]
        for link, message in zip(links, messages, strict=True):
            link.sendall(message)
        yield links


def write_certificate(folder):
    """The path of a new key with its own certificate."""
    if shutil.which("openssl") is None:
        pytest.skip("needs the openssl program")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout - -out -"
    path = folder / "certificate.pem"
    path.write_bytes(subprocess.run(command.split(), capture_output=True, check=True).stdout)
    return str(path)
