"""Two one-thread ranks against one, and against LightGBM's data-parallel mode, over loopback TCP.

Also counts what a rank sends, and projects that to more machines.
"""

import argparse
import json
import math
import os
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.meters import seconds_of
from bench.settings import Settings, lightgbm_parameters
from bench.synthetic import Synthetic

OVER_LOOPBACK = {
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
    "MPIR_CVAR_NOLOCAL": "1",  # or ranks on one host would share memory
}
RUNS = {
    "one": ("bocage, 1 rank", 1),
    "threads": ("bocage, 1 rank with 2 threads", 1),
    "data": ("bocage, 2 ranks, data-parallel", 2),
    "feature": ("bocage, 2 ranks, feature-parallel", 2),
    "lightgbm": ("LightGBM, 2 ranks, data-parallel", 2),
}
#: The network of the projection: 10 Gbit/s, and 30 microseconds for a message.
BYTES_A_SECOND, LATENCY = 1.25e9, 30e-6


def loopback_bytes() -> int:
    return int(Path("/proc/net/dev").read_text().partition(" lo:")[2].split()[0])


def run_rank(run: str, folder: Path, settings: Settings) -> None:
    from mpi4py.MPI import COMM_WORLD as comm

    X, y = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in "Xy")
    share = (0, 1) if run == "feature" else (comm.rank, comm.size)
    X, y = (np.array(np.array_split(each, share[1])[share[0]]) for each in (X, y))
    parameters = lightgbm_parameters(settings)
    parameters |= {"n_jobs": 2 if run == "threads" else 1, "verbose": -1}
    arguments: dict[str, Any] = {}
    if run == "lightgbm":
        from lightgbm import LGBMClassifier

        with socket.create_server(("127.0.0.1", 0)) as probe:
            ports = comm.allgather(probe.getsockname()[1])
        parameters |= {"tree_learner": "data", "pre_partition": True, "num_machines": comm.size}
        parameters["machines"] = ",".join(f"127.0.0.1:{port}" for port in ports)
        model: Any = LGBMClassifier(**parameters, local_listen_port=ports[comm.rank])
    else:
        import bocage
        from bocage.support.ranks import Ranks

        model = bocage.LGBMClassifier(**parameters, tree_learner=run if comm.size > 1 else "serial")
        arguments["comm"] = Ranks(comm)

    comm.Barrier()
    before = loopback_bytes()
    seconds = max(comm.allgather(seconds_of(lambda: model.fit(X, y, **arguments))))
    figures = {"seconds": seconds, "on_the_wire": (loopback_bytes() - before) / comm.size}
    if run in ("data", "feature"):
        traffic = arguments["comm"].engine.traffic
        figures |= {name: getattr(traffic, name) for name in dir(traffic) if name[0] != "_"}
    if comm.rank == 0:
        (folder / f"{run}.json").write_text(json.dumps(figures))


def launch(run: str, folder: Path) -> dict[str, float]:
    # MPICH's launcher for one host, whose ranks stay in this session and keep its priority.
    command = [
        str(Path(sysconfig.get_path("scripts")) / "mpiexec.gforker"),
        "-n",
        str(RUNS[run][1]),
    ]
    command += [sys.executable, "-m", "mpi4py", "-m", "bench.distributed", *sys.argv[1:]]
    subprocess.run([*command, "--rank-of", run], env=os.environ | OVER_LOOPBACK, check=True)
    figures: dict[str, float] = json.loads((folder / f"{run}.json").read_text())
    return figures


def report(results: dict[str, dict[str, float]], rounds: int) -> Iterator[str]:
    first = next(iter(results.values()))["seconds"]
    yield "| run | seconds | speed against the first | MB on the wire, a rank |\n|---|--:|--:|--:|"
    for run, each in results.items():
        seconds, megabytes = each["seconds"], each["on_the_wire"] / 1e6
        yield f"| {RUNS[run][0]} | {seconds:.2f} | {first / seconds:.2f}x | {megabytes:.1f} |"
    for run in ("data", "feature"):
        if run in results:
            yield f"\nCounted, {run}-parallel: {results[run]}"
    if "data" not in results:
        return
    counts = results["data"]
    histograms, other = counts["histogram_bytes"], counts["other_bytes_sent"]
    # An allreduce is a reduce-scatter and then an allgather of as many bytes.
    sent, by_allreduce = counts["histogram_bytes_sent"], 2 * counts["histogram_bytes_sent"]
    yield (
        f"\nA rank sent {sent / 1e6:.1f} MB of histograms and {other / 1e6:.1f} MB of all else. "
        f"A full allreduce would send {by_allreduce / 1e6:.1f} MB of histograms: "
        f"{(sent + other) / (by_allreduce + other):.0%} as much travels."
    )
    yield "\nProjection, for a tree:\n"
    yield "| ranks | MB of histograms | steps | ms |\n|--:|--:|--:|--:|"
    for ranks in (2, 16, 64):
        size = histograms / rounds * (ranks - 1) / ranks
        steps = counts["operations"] / rounds * math.log2(ranks)
        milliseconds = 1000 * (size / BYTES_A_SECOND + steps * LATENCY)
        yield f"| {ranks} | {size / 1e6:.2f} | {steps:.0f} | {milliseconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.distributed", description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=list(RUNS), default=list(RUNS))
    for name, default in {"rows": 2_000_000, "features": 50, "rounds": 100, "leaves": 31}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cache", type=Path, default=Path("build/bench"), metavar="DIR")
    parser.add_argument("--rank-of", help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.cache / f"distributed-{options.rows}x{options.features}"
    if options.rank_of:
        settings = Settings(rounds=options.rounds, leaves=options.leaves)
        return run_rank(options.rank_of, folder, settings)

    if not (folder / "y.npy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        train = Synthetic(options.rows, options.features).split(seed=0).train
        np.save(folder / "X.npy", train.X)
        np.save(folder / "y.npy", train.y)
        os.sync()  # or the disk would be written to during a timing
    results = {run: launch(run, folder) for run in options.runs}
    print(*report(results, options.rounds), sep="\n")


if __name__ == "__main__":
    main()
