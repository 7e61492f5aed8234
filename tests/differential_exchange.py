"""Export and convert generated models, and compare their answers with the peers'.

Usage: python tests/differential_exchange.py SECONDS [FIRST_SEED]

An even seed is a trial of export, and an odd one of convert. Each fault is printed with its seed;
0 seconds run the first seed alone. Refusals are counted by reason, and one that the case does not
justify is a fault.
"""

import itertools
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import differential_convert
import differential_export
import numpy as np
import xgboost
from exchange_cases import Mismatch


class Outcomes:
    """What the trials came to, and the case in hand."""

    def __init__(self):
        self.counts, self.case = Counter(), ""

    def count(self, outcome):
        self.counts[outcome] += 1

    def describe(self, model, case):
        chosen = {name: value for name, value in model.get_params().items() if value is not None}
        shown = f"{type(model).__name__}({chosen})" if "xgboost" in str(type(model)) else model
        self.case = " ".join(f"{shown} on a {type(case.X).__name__} of {case.kinds}".split())


def run_trial(seed, folder, outcomes):
    trial = differential_convert.trial if seed % 2 else differential_export.trial
    with warnings.catch_warnings(action="ignore"), xgboost.config_context(verbosity=0):
        trial(np.random.default_rng(seed), folder, outcomes)


def main(seconds, first_seed=0):
    outcomes, end = Outcomes(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.count(first_seed):
            try:
                run_trial(seed, Path(folder), outcomes)
            except Exception as error:
                outcomes.count("FAULTS")
                reason = str(error).split("\n")[0]
                print(
                    f"Seed {seed}: {type(error).__name__}: {reason}\n  {outcomes.case}", flush=True
                )
                if seconds == 0 and not isinstance(error, Mismatch):
                    traceback.print_exc()
            if time.monotonic() > end:
                break
    print(f"Seeds {first_seed} to {seed}")
    for outcome, count in sorted(outcomes.counts.items()):
        print(f"{count:8} {outcome}")
    return int(outcomes.counts["FAULTS"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
