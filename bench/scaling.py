"""Project fits onto 16 and 64 cores, by replaying their tasks on ideal ones.

Run `python -m bench.scaling`, which takes 6 to 20 minutes and 4 GB. The first table checks the
replay against two real cores. `cpp/src/base/replay.h` says what a replay can and cannot show.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import median

from bench.calls import Trial
from bench.libraries import BOCAGE
from bench.meters import seconds_of
from bench.settings import GROWTH_ORDERS
from bench.suites.matrix import HEADLINE, shape_case
from bench.synthetic import Synthetic
from bocage import _core

LARGE_SHAPES = ("tall", "wide")
PARTS = ("busy_seconds", "idle_seconds", "barrier_seconds", "serial_seconds")
#: Short fits are repeated for about this many seconds, and their median counts.
BUDGET = 3.0

Fit = Callable[[int], object]


def fits(shapes: tuple[str, ...], times_rows: int) -> Iterator[tuple[str, Fit]]:
    """Each takes a number of threads."""
    for shape in shapes:
        source = shape_case("leaf-wise", shape).data
        assert isinstance(source, Synthetic)
        data = replace(source, rows=source.rows * times_rows).split(0)
        for order in GROWTH_ORDERS:
            trial = Trial(BOCAGE, shape_case(order, shape).settings, data, threads=1, splits=1)

            def fit(threads: int, trial: Trial = trial) -> object:
                return replace(trial, threads=threads).model

            yield f"{shape}, {order}", fit


def project(fit: Fit, cores: int, barrier_per_core: float) -> dict[str, float]:
    return _core.replay(lambda: fit(cores), barrier_per_core)


def total_seconds(projection: dict[str, float]) -> float:
    return sum(projection[part] for part in PARTS)


def check_on_two_cores(name: str, fit: Fit, barrier_per_core: float) -> str:
    fit(2)
    measured: list[float] = []
    projected: list[float] = []
    while sum(measured) < BUDGET:
        measured.append(seconds_of(lambda: fit(2)))
        projected.append(total_seconds(project(fit, 2, barrier_per_core)))
    real, replayed = median(measured), median(projected)
    return f"| {name} | {real:.3g} s | {replayed:.3g} s | {replayed / real - 1:+.0%} |"


def project_on_many(name: str, fit: Fit, barrier_per_core: float) -> Iterator[str]:
    alone = seconds_of(lambda: fit(1))
    for cores in (16, 64):
        parts = project(fit, cores, barrier_per_core)
        seconds = total_seconds(parts)
        shares = " | ".join(f"{parts[part] / seconds:.0%}" for part in PARTS)
        growth = (parts["work"] + parts["serial_seconds"]) / alone
        speed = alone / seconds
        yield f"| {name} | {alone:.3g} s | {cores} | {speed:.1f} | {shares} | {growth:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("--times-rows", type=int, default=10, help="for the second table")
    options = parser.parse_args()

    barrier = median(_core.barrier_seconds(2) for _ in range(9))
    print(f"A barrier takes {barrier * 1e6:.2f} microseconds on two cores.\n")
    print("| Fit | Measured on 2 cores | Replayed | Error |\n| --- | ---: | ---: | ---: |")
    for name, fit in fits(HEADLINE, 1):
        print(check_on_two_cores(name, fit, barrier / 2), flush=True)

    print("\n| Fit | 1 core | Cores | Times as fast | Busy | Idle | Barriers | Serial | Work |")
    print("| --- |" + " ---: |" * 8)
    for name, fit in fits(LARGE_SHAPES, options.times_rows):
        print(*project_on_many(name, fit, barrier / 2), sep="\n", flush=True)


if __name__ == "__main__":
    main()
