"""A resumed fit ends with the model of an unbroken one."""

import pytest
from cluster_data import stopping_classifier, table
from conftest import model_bytes
from sklearn.base import clone

import bocage
from bocage.callbacks import Checkpoint

X, VALUE, LABEL, WEIGHT = table()


class PowerCut(Exception):
    pass


def break_and_resume(model, path, after, y, callbacks=(), **arguments):
    """The resumed model, and the first round that it had to fit."""

    def cut(env):
        if env.iteration == after:
            raise PowerCut

    callbacks, rounds = [*callbacks, Checkpoint(path, period=1)], []
    with pytest.raises(PowerCut):
        clone(model).fit(X, y, callbacks=[*callbacks, cut], **arguments)
    callbacks.append(lambda env: rounds.append(env.iteration))
    return clone(model).fit(X, y, callbacks=callbacks, **arguments), rounds[0]


def test_every_booster_resumes_exactly(booster, tmp_path):
    model = booster.regressor(n_estimators=6, subsample=0.6)
    resumed, first = break_and_resume(model, tmp_path / "fit", 3, VALUE, offset=WEIGHT)
    assert first == 3
    assert model_bytes(resumed) == model_bytes(model.fit(X, VALUE, offset=WEIGHT))


def test_early_stopping_remembers_a_best_round_before_the_break(tmp_path):
    unbroken = stopping_classifier().fit(X, LABEL)
    after = unbroken.best_iteration_ + 1
    resumed, first = break_and_resume(stopping_classifier(), tmp_path / "fit", after, LABEL)
    assert first == after
    assert model_bytes(resumed) == model_bytes(unbroken)


@pytest.mark.parametrize(
    "sampling", [{"boosting_type": "goss"}, {"subsample": 0.5, "subsample_freq": 3}]
)
def test_a_continued_fit_with_a_schedule_resumes_exactly(sampling, tmp_path):
    model = bocage.LGBMRegressor(n_estimators=5, learning_rate=0.5, **sampling)
    arguments = {
        "init_model": bocage.LGBMRegressor(n_estimators=2).fit(X, VALUE),
        "callbacks": [bocage.reset_parameter(learning_rate=[0.5, 0.4, 0.3, 0.2, 0.1])],
    }
    resumed, first = break_and_resume(model, tmp_path / "fit", 4, VALUE, **arguments)
    assert (first, resumed.n_estimators_) == (4, 7)
    assert model_bytes(resumed) == model_bytes(model.fit(X, VALUE, **arguments))


def test_only_the_same_fit_resumes_though_it_may_grow(tmp_path):
    def fit(X=X, y=VALUE, **parameters):
        model = bocage.LGBMRegressor(**{"n_estimators": 2} | parameters)
        return model.fit(X, y, callbacks=[Checkpoint(tmp_path / "fit", period=2)])

    fit()
    with pytest.raises(ValueError, match="differs in num_leaves: 31 then, and 7 now"):
        fit(num_leaves=7)
    for other in (
        {"y": VALUE + 1},
        {"X": X.assign(size=-X["size"])},
        {"X": X[::-1], "y": VALUE[::-1]},
    ):
        with pytest.raises(ValueError, match="differs in the training data"):
            fit(**other)
    with pytest.raises(ValueError, match="has 2 rounds"):
        fit(n_estimators=1)
    for rounds in (2, 3):
        unbroken = bocage.LGBMRegressor(n_estimators=rounds).fit(X, VALUE)
        assert model_bytes(fit(n_estimators=rounds)) == model_bytes(unbroken)

    unbroken.save(tmp_path / "fit")
    with pytest.raises(ValueError, match="no checkpoint"):
        fit()


def test_what_cannot_be_resumed_is_refused(tmp_path):
    callbacks = [Checkpoint(tmp_path / "fit")]
    with pytest.raises(ValueError, match="cannot resume DART"):
        bocage.LGBMRegressor(boosting_type="dart").fit(X, VALUE, callbacks=callbacks)
    with pytest.raises(ValueError, match="one model's fit"):
        bocage.cv(bocage.LGBMRegressor(), X, VALUE, callbacks=callbacks)
