"""The last line of the progress bar says how a fit ended."""

import contextlib
import re

import numpy as np
import pytest

import bocage

X = np.random.default_rng(0).normal(size=(400, 3))


def interrupt(env):
    if env.iteration == 4:
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("parameters", "callbacks", "line"),
    [
        ({}, [], r"Boosting: 100%.* 50/50 "),
        ({"time_limit": 1e-9}, [], r"Stopped at the time limit: 1/50 rounds"),
        ({}, [lambda env: env.iteration == 2], r"Stopped by a callback: 3/50 rounds"),
        ({}, [interrupt], r"Interrupted: 5/50 rounds"),
    ],
)
def test_the_bar_says_why_it_stopped(parameters, callbacks, line, capsys):
    model = bocage.LGBMRegressor(n_estimators=50, verbose=1, **parameters)
    with contextlib.suppress(KeyboardInterrupt):
        model.fit(X, X[:, 0], callbacks=callbacks)
    assert re.match(line, capsys.readouterr().err.split("\r")[-1])


def test_early_stopping_names_its_best_round(capsys):
    model = bocage.LGBMRegressor(verbose=1, validation=0.3, early_stopping_rounds=5)
    best = model.fit(X[:, :2], X[:, 2]).best_iteration_
    line = capsys.readouterr().err.split("\r")[-1]
    assert line.startswith(f"Stopped early (best round {best}): {best + 5}/100 rounds")
    assert f"l2={model.best_score_['valid_0']['l2']:.5g}]" in line


def test_scikit_learns_rule_is_early_stopping_too(capsys):
    model = bocage.HistGradientBoostingRegressor(early_stopping=True, verbose=1)
    rounds = model.fit(X[:, :2], X[:, 2]).n_iter_
    assert capsys.readouterr().err.split("\r")[-1].startswith(f"Stopped early: {rounds}/100 rounds")
