"""Callbacks of every make, the progress bar, and fits that do not finish."""

import itertools
import signal
import threading

import lightgbm
import numpy as np
import pytest
import xgboost
from boosting_data import fingerprint, smooth_table

import bocage
from bocage import callbacks
from bocage.training.boosting.run import Run

X, y = smooth_table(rows=300, noise=1.5)
VALIDATION = [smooth_table(seed=1, rows=200, noise=1.5)]


def fit(*chosen, **parameters):
    model = bocage.LGBMRegressor(**{"n_estimators": 200, **parameters})
    return model.fit(X, y, eval_set=VALIDATION, callbacks=list(chosen))


@pytest.mark.parametrize(
    "callback",
    [
        bocage.early_stopping(6),
        callbacks.EarlyStopping(rounds=6, data_name="valid_0", metric_name="l2"),
        lightgbm.early_stopping(6, verbose=False),
        xgboost.callback.EarlyStopping(rounds=6),
    ],
    ids=["function", "class", "lightgbm", "xgboost"],
)
def test_every_early_stopping_callback_does_what_the_parameter_does(callback):
    expected = fit(early_stopping_rounds=6)
    for _ in range(2):  # no state is left in the callback
        model = fit(callback)
        assert model.evals_result_ == expected.evals_result_
        assert fingerprint(model) == fingerprint(expected)


def test_early_stopping_options():
    assert fit(bocage.early_stopping(3, min_delta=10)).best_iteration_ == 4
    assert fit(callbacks.EarlyStopping(3, maximize=True)).best_iteration_ == 1
    with pytest.raises(ValueError, match="'l1' on 'valid_0', but only"):
        fit(callbacks.EarlyStopping(3, metric_name="l1"))
    with pytest.raises(ValueError, match="twice"):
        fit(bocage.early_stopping(3), early_stopping_rounds=4)


@pytest.mark.parametrize(
    "schedule",
    [
        bocage.reset_parameter(learning_rate=[0.5, 0.25, 0.125]),
        callbacks.LearningRateScheduler(lambda round: 0.5 ** (round + 1)),
        lightgbm.reset_parameter(learning_rate=[0.5, 0.25, 0.125]),
        xgboost.callback.LearningRateScheduler([0.25, 0.125, 0]),  # sets the next round's
    ],
    ids=["function", "class", "lightgbm", "xgboost"],
)
def test_a_schedule_is_the_same_as_a_fit_for_each_rate(schedule):
    expected = None
    for rate in (0.5, 0.25, 0.125):
        step = bocage.LGBMRegressor(n_estimators=1, learning_rate=rate)
        expected = step.fit(X, y, init_model=expected)
    model = fit(schedule, n_estimators=3, learning_rate=0.5)
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-12)


@pytest.mark.parametrize("library", [bocage, lightgbm])
def test_logging_and_recording(library, capsys):
    history = {"stale": {}}
    model = fit(library.log_evaluation(2), library.record_evaluation(history), n_estimators=4)
    assert history == model.evals_result_
    curve = history["valid_0"]["l2"]
    lines = [f"[{round}]\tvalid_0's l2: {curve[round - 1]:g}" for round in (2, 4)]
    assert capsys.readouterr().out.splitlines() == lines


def test_xgb_prints_when_fit_is_verbose_and_runs_the_estimators_callbacks(capsys):
    model = bocage.XGBRegressor(n_estimators=50, callbacks=[lambda env: env.iteration == 4])
    model.fit(X, y, eval_set=VALIDATION, verbose=3)
    assert [line[:3] for line in capsys.readouterr().out.splitlines()] == ["[3]", "[5]"]


def test_only_verbose_shows_anything(capsys):
    fit(n_estimators=3, early_stopping_rounds=1)
    assert capsys.readouterr() == ("", "")
    model = fit(n_estimators=3, verbose=1)
    shown = capsys.readouterr().err
    assert "3/3" in shown and "<00:00" in shown
    assert f"valid_0 l2={model.best_score_['valid_0']['l2']:.5g}" in shown


@pytest.mark.parametrize("base", [callbacks.TrainingCallback, xgboost.callback.TrainingCallback])
def test_a_callback_class_sees_each_step_and_can_stop(base):
    events = []

    class Watcher(base):
        def before_training(self, model):
            events.append("start")

        def after_iteration(self, model, epoch, evals_log):
            events.append((epoch, model.num_boosted_rounds(), len(evals_log["valid_0"]["l2"])))
            return epoch == 1

        def after_training(self, model):
            events.append("end")

    assert fit(Watcher()).n_estimators_ == 2
    assert events == ["start", (0, 1, 1), (1, 2, 2), "end"]


@pytest.mark.parametrize("module", [callbacks, lightgbm.callback])
def test_a_callback_can_name_the_round_to_keep(module):
    def go_back(env):
        if env.iteration == 5:
            raise module.EarlyStopException(2, env.evaluation_result_list)

    assert fingerprint(fit(go_back)) == fingerprint(fit(n_estimators=3))


def test_a_snapshot_is_the_model_so_far():
    snapshots = []
    fit(lambda env: snapshots.append(env.model.snapshot()), n_estimators=3)
    assert fingerprint(snapshots[1]) == fingerprint(fit(n_estimators=2))


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    def fail(env):
        if env.iteration == 1:
            raise RuntimeError("disk full")

    model = fit(n_estimators=3)
    before = model.model_
    with pytest.raises(RuntimeError, match="disk full"):
        model.fit(X[:, :2], -y, callbacks=[fail])
    assert model.model_ is before


def test_ctrl_c_leaves_the_rounds_so_far(monkeypatch):
    advance = Run.advance

    def advance_until_interrupted(run, rounds):
        advance(run, 1)
        threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
        advance(run, rounds)

    model = bocage.LGBMRegressor(n_estimators=10**9)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Run, "advance", advance_until_interrupted)
            model.fit(X, y)
    finally:
        signal.signal(signal.SIGINT, previous)
    unbroken = bocage.LGBMRegressor(n_estimators=model.n_estimators_).fit(X, y)
    assert fingerprint(model) == fingerprint(unbroken)


def test_bad_callbacks_are_named():
    with pytest.raises(ValueError, match="callbacks holds 5"):
        fit(5)
    with pytest.raises(ValueError, match="learning_rate has 2 values"):
        fit(bocage.reset_parameter(learning_rate=[0.1, 0.1]))
    with pytest.raises(ValueError, match="learning_rate must be"):
        fit(bocage.reset_parameter(learning_rate=lambda round: -1))
    with pytest.raises(ValueError, match="num_leaves"):
        fit(lightgbm.reset_parameter(num_leaves=[3]))


@pytest.mark.parametrize("first_metric_only", [True, False])
@pytest.mark.parametrize("as_parameter", [True, False])
def test_first_metric_only_stops_where_lightgbm_does(first_metric_only, as_parameter):
    """Scripted metrics, so that the two libraries see the same values."""

    def best_round(library):
        calls = itertools.count()

        def scripted(y, predictions):
            round, data = divmod(next(calls), 2)
            return [
                (name, float(abs(round - best[data])), False)
                for name, best in {"first": (7, 9), "second": (12, 4)}.items()
            ]

        stopping = {"early_stopping_rounds": 3, "first_metric_only": first_metric_only}
        model = library.LGBMRegressor(metric="None", verbose=-1, **stopping if as_parameter else {})
        X = np.arange(60.0).reshape(-1, 1)
        callbacks = [] if as_parameter else [library.early_stopping(3, first_metric_only, False)]
        sets = {"eval_X": (X + 1, X + 2), "eval_y": (X[:, 0], X[:, 0])}
        model.fit(X, X[:, 0], **sets, eval_metric=scripted, callbacks=callbacks)
        return model.best_iteration_

    lightgbm = pytest.importorskip("lightgbm")
    assert best_round(bocage) == best_round(lightgbm) == (8 if first_metric_only else 5)
