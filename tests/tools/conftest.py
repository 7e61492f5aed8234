"""Other people's tools, unchanged, in a process where the peers' names give bocage's modules.

They need a process of their own: pytest tests/tools --confcutdir tests/tools
"""

import os

import numpy as np
import pandas as pd
import pytest

import bocage

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
bocage.patch("lightgbm", "xgboost")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)).astype(np.float32), columns=list("abcd"))
    return X, 2 * X["a"] + X["b"] * X["c"] + rng.normal(0, 0.3, len(X))


@pytest.fixture
def table_with_levels(table):
    X, y = table
    kind = pd.Categorical(np.array(["red", "green", "blue"])[np.arange(len(X)) % 3])
    return X.assign(kind=kind), y + 3 * (kind == "green")
