"""Runs every measurement in a process of its own, and remembers data and results on disk.

Two OpenMP runtimes in one process disturb each other, and a used heap hides memory. Importing
takes longer than many fits, though. So each library has a parent process that only imports it,
and that forks a child for each measurement.
"""

import hashlib
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from threadpoolctl import threadpool_limits

from bench.calls import Figures, Trial
from bench.case import Case
from bench.data import FORMS, Split
from bench.libraries import BOCAGE, Library

#: Figures by the name of their call, and the training rows' "shape"; or only an "error".
Measurement = dict[str, Any]
#: Editing a generator must not leave its old data in use.
DATA_CODE = [Path(__file__).with_name(name).read_text() for name in ("data.py", "synthetic.py")]


def digest(*parts: Any) -> str:
    text = json.dumps(parts, default=lambda part: getattr(part, "__qualname__", None) or str(part))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


class Runner(ExitStack):
    def __init__(self, cache: Path, reuse: str | None, time_limit: int) -> None:
        super().__init__()
        cache.mkdir(parents=True, exist_ok=True)
        self._cache, self._reuse, self._time_limit = cache, reuse, time_limit
        self._parents: dict[tuple[str, str | None], ProcessPoolExecutor] = {}
        self._measured: dict[Path, Measurement] = {}

    def measure(self, case: Case, library: Library) -> Measurement:
        """Equal work is measured once, under however many names the suites ask for it."""
        isa = case.isa if library is BOCAGE else None
        work = (case.data, asdict(case.settings), case.calls, case.form, case.threads)
        key = digest(DATA_CODE, library.name, isa, work, case.neighbours, case.splits)
        stored = self._cache / f"{key}.json"
        if stored not in self._measured:
            reusable = self._reuse == "all" or (self._reuse == "peers" and library is not BOCAGE)
            if reusable and stored.exists():
                return json.loads(stored.read_text())
            measurement = self._measured[stored] = self._run(case, library, isa)
            if "error" not in measurement:
                stored.write_text(json.dumps(measurement))
        return self._measured[stored]

    def _run(self, case: Case, library: Library, isa: str | None) -> Measurement:
        try:
            files = [self._data_file(case, seed) for seed in range(case.splits)]
            parent = self._parent(library.module, isa)
            with busy_neighbours(case.neighbours):
                return parent.submit(fork_trials, case, library, files, self._time_limit).result()
        except Exception as error:  # one library's failure must not cost the whole run
            return {"error": f"{type(error).__name__}: {str(error).strip()[:300]}"}

    def _parent(self, module: str, isa: str | None) -> ProcessPoolExecutor:
        if (module, isa) not in self._parents:
            context = multiprocessing.get_context("spawn")
            parent = ProcessPoolExecutor(1, context, initializer=cap_isa, initargs=(isa,))
            self._parents[module, isa] = self.enter_context(parent)
        return self._parents[module, isa]

    def _data_file(self, case: Case, seed: int) -> Path:
        path = self._cache / f"{digest(DATA_CODE, case.data, seed)}.pickle"
        if not path.exists():
            partial = path.with_suffix(".partial")
            with partial.open("wb") as file:
                pickle.dump(case.data.split(seed), file, protocol=5)
                os.fsync(file.fileno())  # or the disk would be written to during a timing
            partial.rename(path)
        return path


@contextmanager
def busy_neighbours(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(spinner)
            stack.callback(spinner.kill)
        yield


def cap_isa(isa: str | None) -> None:
    if isa is not None:
        os.environ["BOCAGE_ISA"] = isa


def fork_trials(case: Case, library: Library, files: list[Path], time_limit: int) -> Measurement:
    warnings.simplefilter("ignore")
    library.estimator_class(case.settings, "Regressor")
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(run_trials, case, library, files, time_limit).result()


def run_trials(case: Case, library: Library, files: list[Path], time_limit: int) -> Measurement:
    signal.alarm(time_limit)
    threadpool_limits(case.threads, user_api="openmp")
    figures: dict[str, list[Figures]] = {call.__name__: [] for call in case.calls}
    for path in files:
        data = read_split(path, case, library)
        trial = Trial(library, case.settings, data, case.threads, case.splits)
        for call in case.calls:
            figures[call.__name__].append(call(trial))
    means = {
        call: {name: fmean(split[name] for split in splits) for name in splits[0]}
        for call, splits in figures.items()
    }
    return {"shape": data.train.X.shape, **means}


def read_split(path: Path, case: Case, library: Library) -> Split:
    with path.open("rb") as file:
        data = pickle.load(file)
    train, test = (
        replace(rows, X=library.prepare(FORMS[case.form](rows.X), case.settings))
        for rows in (data.train, data.test)
    )
    return Split(train, test, data.kind)
