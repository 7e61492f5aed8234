"""Training under a real mpiexec. Two launches run all of mpi_scenarios.py.

The first, of two ranks, ends with one of them killed. The second, of three, resumes that fit.
"""

import json
import os
import shutil
import subprocess

import mpi_scenarios
import pytest
from cluster_data import MPI_SETTINGS, MPIEXEC, mpi_command, stopping_classifier
from conftest import model_bytes
from mpi_scenarios import LABEL, SCENARIOS, WEIGHT, X

import bocage
from bocage.callbacks import Checkpoint

pytestmark = pytest.mark.skipif(MPIEXEC is None, reason="needs the mpich package")


def launch(ranks, folder, ending):
    command = mpi_command(ranks, mpi_scenarios.__file__, folder, ending)
    environment = os.environ | MPI_SETTINGS
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")
    killed = launch(2, folder, "be killed")
    assert killed.returncode != 0
    assert (folder / "checkpoint").exists(), killed.stderr
    shutil.copy(folder / "checkpoint", folder / "left by the killed job")
    resumed = launch(3, folder, "resume")
    assert resumed.returncode == 0, resumed.stderr
    return folder


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_passes_on_every_rank(folder, name, ranks):
    for rank in range(ranks):
        report = json.loads((folder / f"{rank} of {ranks}.json").read_text())[name]
        if report != "passed":
            pytest.fail(f"On rank {rank}: {report}", pytrace=False)


def test_a_killed_job_resumes_to_the_identical_model_on_more_ranks_or_on_one(folder):
    unbroken = stopping_classifier().fit(X, LABEL, WEIGHT)
    assert model_bytes(bocage.load(folder / "resumed at round 2")) == model_bytes(unbroken)

    path = folder / "left by the killed job"
    assert bocage.load(path).n_estimators_ == 2
    alone = stopping_classifier().fit(X, LABEL, WEIGHT, callbacks=[Checkpoint(path)])
    assert model_bytes(alone) == model_bytes(unbroken)


def test_comm_must_be_a_communicator():
    with pytest.raises(TypeError, match="mpi4py communicator"):
        bocage.LGBMRegressor().fit(X, WEIGHT, comm=4)
