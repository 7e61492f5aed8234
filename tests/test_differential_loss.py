"""The quick part of `differential_loss.py`."""

from types import SimpleNamespace

import numpy as np
import pytest
from differential_loss import FAMILIES, Case, judge

SMALL_CASES = [case for case in map(Case, range(6 * len(FAMILIES))) if case.rows <= 2500]


@pytest.mark.parametrize("case", SMALL_CASES, ids=lambda case: f"{case.name} {case.seed}")
def test_no_family_loses_to_its_peer(case):
    outcome, ratio = judge(case)
    assert outcome != "gap", f"{ratio:.2f} times the peer's loss at {case}"


@pytest.mark.parametrize(("ratio", "fewest", "most"), [(1, 0, 0), (1.25, 75, 100)])
def test_the_rule_tells_a_gap_from_chance(ratio, fewest, most):
    rng = np.random.default_rng(0)
    case = SimpleNamespace(excess=lambda _: rng.normal(np.log(ratio), 0.1), known_differences=list)
    assert fewest <= sum(judge(case)[0] == "gap" for _ in range(100)) <= most
