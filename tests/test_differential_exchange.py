"""A few fixed seeds of differential_exchange.py."""

import pytest

for library in ("lightgbm", "xgboost", "onnx", "onnxruntime"):
    pytest.importorskip(library)

from differential_exchange import Outcomes, run_trial  # noqa: E402


@pytest.mark.parametrize("seed", range(80))
def test_exports_and_conversions_answer_as_their_sources(seed, tmp_path):
    outcomes = Outcomes()
    run_trial(seed, tmp_path, outcomes)
    assert outcomes.counts
