"""Starting MPI ranks beside Dask workers. Every function here runs on a worker.

MPICH's launcher has a manual mode, in which it prints the command of a proxy for each host and
leaves it to us to run them. So no ssh is needed, and the only addresses are the workers' own.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from bocage.distributed.job import OUTCOME_FILE
from bocage.extras import require

LOOPBACK = "127.0.0.1"
_LAUNCH_LINE = "HYDRA_LAUNCH: "
# The launcher ignores a rank that fails before it has joined MPI, and the others would wait for it.
_LEAVE_MARK_ON_FAILURE = '"$@" || { : > "$0/failed"; exit 1; }'

_processes: defaultdict[str, list[subprocess.Popen[str]]] = defaultdict(list)  # by fit


@dataclass(frozen=True)
class Seat:
    """Where one rank is to run."""

    worker: str
    host: str
    folder: str
    command: list[str]  # in the words of mpiexec

    @classmethod
    def here(cls, fit_id: str) -> Self:
        """A new seat on the worker that runs this task."""
        worker = require("distributed", extra="dask").get_worker()
        folder = _folder_of(fit_id, worker) / os.urandom(4).hex()
        folder.mkdir(mode=0o700, parents=True)
        options = ["-n", "1", "-wdir", os.getcwd()]
        options += ["-env", "OMP_NUM_THREADS", str(worker.state.nthreads)]
        options += ["-env", "PYTHONPATH", os.pathsep.join(sys.path)]
        # Through mpi4py's runner, an uncaught error ends every rank.
        program = [sys.executable, "-m", "mpi4py", "-m", "bocage.distributed"]
        command = [*options, "sh", "-c", _LEAVE_MARK_ON_FAILURE, str(folder)]
        command += [*program, str(folder), str(os.getpid())]
        host = LOOPBACK if worker.address.startswith("inproc:") else worker.ip
        return cls(worker.address, host, str(folder), command)


def start_launcher(fit_id: str, seats: Sequence[Seat]) -> list[list[str]]:
    """Returns the arguments of each host's proxy. `seats` are in order of host, this one first."""
    ranks_of_host = Counter(seat.host for seat in seats)
    hosts = ",".join(f"{host}:{ranks}" for host, ranks in ranks_of_host.items())
    command = [_program("mpiexec.hydra"), "-launcher", "manual", "-rmk", "user", "-genvnone"]
    command += ["-localhost", seats[0].host, "-hosts", hosts]
    command += [word for seat in seats for word in (":", *seat.command)][1:]
    output = _start(fit_id, command, stdout=subprocess.PIPE).stdout
    assert output is not None
    lines = [output.readline() for _ in ranks_of_host]
    if not all(line.startswith(_LAUNCH_LINE) for line in lines):
        raise RuntimeError(f"{command[0]} did not start. See the worker's log. {''.join(lines)}")
    output.readline()  # the end of the list
    threading.Thread(target=_pass_on, args=(output,), daemon=True).start()
    return [line[line.index(" --control-port") :].split() for line in lines]


def start_proxy(fit_id: str, arguments: list[str], host: str) -> None:
    """Start this host's ranks. They talk over the interface that Dask uses, and no other."""
    # Left to choose, MPICH takes UCX, which looks for routes to addresses that nobody gave it.
    network = {
        "MPIR_CVAR_CH4_NETMOD": "ofi",
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": _interface(host),
    }
    _start(fit_id, [_program("hydra_pmi_proxy"), *arguments], env=network | dict(os.environ))


def state(fit_id: str, dask_worker: Any) -> Literal["running", "failed", "ended"]:
    """Of the processes that this worker has started."""
    codes = [process.poll() for process in _processes[fit_id]]
    if any(codes) or any(_folder_of(fit_id, dask_worker).glob("*/failed")):
        return "failed"
    return "running" if None in codes else "ended"


def read_outcome(folder: str) -> bytes:
    return (Path(folder) / OUTCOME_FILE).read_bytes()


def clean_up(fit_id: str, dask_worker: Any) -> None:
    """End whatever still runs, and remove the copies of the rows."""
    psutil = require("psutil", extra="dask")
    for process in reversed(_processes.pop(fit_id, [])):
        if process.poll() is None:
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    descendant.kill()
        process.kill()
        process.wait()
    shutil.rmtree(_folder_of(fit_id, dask_worker), ignore_errors=True)


def _folder_of(fit_id: str, worker: Any) -> Path:
    return Path(worker.local_directory) / f"bocage-{fit_id}"


def _start(fit_id: str, command: list[str], **options: Any) -> subprocess.Popen[str]:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, text=True, **options)
    _processes[fit_id].append(process)
    return process


def _pass_on(output: Any) -> None:
    with output:
        for line in output:
            print(line, end="", flush=True)


def _program(name: str) -> str:
    path = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if path is None:
        raise RuntimeError(
            f"Training on Dask needs MPICH's {name} on every worker. Install it with: "
            "pip install 'bocage[dask]'"
        )
    return path


def _interface(host: str) -> str:
    interfaces = require("psutil", extra="dask").net_if_addrs()
    wanted = LOOPBACK if host.startswith("127.") else host
    for name, addresses in interfaces.items():
        if any(each.address == wanted for each in addresses):
            return str(name)
    raise RuntimeError(
        f"No network interface has this worker's address, {host}. Start the workers with "
        "--interface, or with an IP address as --host."
    )
