"""The benchmark harness compares equal work and reports it truly. Nothing here is timed."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the harness reads /proc")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run on a Parquet file of small integers, where equal settings give equal trees."""
    folder = tmp_path_factory.mktemp("bench")
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(20, size=(40_000, 3)), columns=["a", "b [m]", "c"])
    frame["target"] = frame["a"] * frame["c"] + generator.normal(0, 10, len(frame))
    frame.to_parquet(folder / "grid.parquet")
    options = ["--data", folder, "--cache", folder, "--only", "grid", "--rounds", "3"]
    command = [sys.executable, "-m", "bench", "boosting", *options]
    libraries = ["--libraries", "bocage", "LightGBM", "XGBoost"]
    done = subprocess.run(command + libraries, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((folder / "results.json").read_text())["rows"], done.stdout


def test_the_settings_give_every_library_the_same_model(run):
    rows, _ = run
    assert [row["group"] for row in rows] == ["leaf-wise", "level-wise"]
    for row in rows:
        losses = [result["fit"]["loss"] for result in row["results"].values()]
        assert losses == pytest.approx([losses[0]] * 3, rel=1e-4)


def test_the_table_gives_each_peers_time_over_ours(run):
    rows, report = run
    lines = [line for line in report.splitlines() if line.startswith("| grid")]
    for row, line in zip(rows, lines, strict=True):
        ours, *peers = (result["fit"]["seconds"] for result in row["results"].values())
        assert " | ".join(f"{seconds / ours:.2f}" for seconds in [*peers, min(peers)]) in line


def test_the_manual_gives_the_figures_of_the_committed_results():
    printed = subprocess.check_output([sys.executable, "-m", "bench.manual"], cwd=ROOT, text=True)
    page = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    speed, accuracy = printed.strip().split("\n\n")
    assert speed in page and accuracy in page
