"""Time bocage and its peers at equal settings, and print Markdown tables of ratios."""

import argparse
import json
import os
import pkgutil
import platform
import re
import shlex
import sys
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from time import perf_counter
from typing import Any

from bench import suites
from bench.case import Case
from bench.data import find_parquet_sets
from bench.libraries import BOCAGE, namesake
from bench.report import Row, render
from bench.runner import Runner

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
PACKAGES = "bocage lightgbm xgboost hessboost catboost scikit-learn numpy pandas"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=[*SUITES, "all"], metavar="SUITE", help=", ".join(SUITES))
    add("--data", type=Path, metavar="DIR", help="Parquet files, each with a column `target`")
    add("--only", default="", metavar="PATTERN", help="a regular expression over 'group/name'")
    add("--libraries", nargs="+", metavar="NAME", help="run only these, such as bocage XGBoost")
    add("--reuse", nargs="?", const="peers", choices=["peers", "all"], help="keep stored results")
    add("--scale", type=float, default=1.0, help="train on this share of the rows, for a trial")
    add("--rounds", type=int, help="fit this many rounds in every case, for a trial")
    add("--time-limit", type=int, default=600, metavar="SECONDS", help="for one measurement")
    add("--cache", type=Path, default=Path("build/bench"), metavar="DIR")
    add("--output", type=Path, metavar="FILE", help="JSON; results.json in the cache by default")
    add("--list", action="store_true", help="name the cases and run none")
    return parser.parse_args()


def select_cases(options: argparse.Namespace) -> Iterator[tuple[str, Case]]:
    real = find_parquet_sets(options.data) if options.data else {}
    # The quick suite is a part of the matrix.
    everything = [suite for suite in SUITES if suite != "quick"]
    for suite in everything if "all" in options.suites else options.suites:
        for case in import_module(f"bench.suites.{suite}").cases(real):
            if re.search(options.only, f"{case.group}/{case.name}"):
                yield suite, case.resized(options.scale, options.rounds)


def run_case(runner: Runner, suite: str, case: Case, chosen: list[str] | None) -> Row:
    row: Row = {
        "suite": suite,
        "group": case.group,
        "name": case.name,
        "calls": [call.__name__ for call in case.calls],
        "rounds": None if case.settings.method == "defaults" else case.settings.rounds,
        "namesake": namesake(case.settings).name,
        "results": {},
    }
    for library in (BOCAGE,) if case.versus else (BOCAGE, *case.peers):
        if chosen is None or library.name.lower() in map(str.lower, chosen):
            row["results"][library.name] = runner.measure(case, library)
    if case.versus:
        row["versus"] = {"name": case.versus.name, "result": runner.measure(case.versus, BOCAGE)}
    return row


def describe_run() -> dict[str, Any]:
    cpu = Path("/proc/cpuinfo").read_text()
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    return {
        "command": shlex.join(["python", "-m", "bench", *sys.argv[1:]]),
        "processor": next(iter(re.findall(r"model name\s*: (.*)", cpu)), platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        # On a busy machine the peers' threads wait for each other far longer than ours do.
        "load": os.getloadavg()[0],
        "versions": {"Python": platform.python_version()}
        | {name: installed[name] for name in sorted(installed) if is_compared(name)},
    }


def is_compared(package: str) -> bool:
    """Prefixes take in xgboost-cpu and scikit-learn-intelex."""
    return package.replace("_", "-").startswith(tuple(PACKAGES.split()))


def main() -> int:
    options = parse_arguments()
    cases = list(select_cases(options))
    if options.list or not cases:
        names = [f"{suite}: {case.group}/{case.name}" for suite, case in cases]
        print("\n".join(names) or "No case matches. Real data sets need --data.")
        return 0 if cases else 1

    output = options.output or options.cache / "results.json"
    rows: list[Row] = []
    run = describe_run() | {"rows": rows}
    with Runner(options.cache, options.reuse, options.time_limit) as runner:
        for number, (suite, case) in enumerate(cases, 1):
            start = perf_counter()
            rows.append(run_case(runner, suite, case, options.libraries))
            output.write_text(json.dumps(run, indent=1))
            progress = f"[{number}/{len(cases)}] {suite}: {case.group}/{case.name}"
            print(f"{progress}, {perf_counter() - start:.1f} s", file=sys.stderr)
    print(render(run))
    return int(any("error" in row["results"].get(BOCAGE.name, {}) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
