"""A test that takes `family` runs for every tree family, and one that takes `booster` for those
that boost. A new family joins all of them by a line here."""

import pickle
from dataclasses import dataclass, field, replace

import pytest

import bocage

collect_ignore = ["tools"]  # which patch their process; see test_patch.py


@dataclass(frozen=True)
class Family:
    prefix: str
    parameters: dict = field(default_factory=dict)
    #: Its names for the loss, the metric and the quantile level.
    loss: str = "objective"
    metric: str = "eval_metric"
    alpha: str = "alpha"

    def make(self, kind, **parameters):
        return getattr(bocage, self.prefix + kind)(**self.parameters | parameters)

    def regressor(self, **parameters):
        return self.make("Regressor", **parameters)

    def classifier(self, **parameters):
        return self.make("Classifier", **parameters)

    def without_arithmetic(self):
        """For what holds only while no feature is made from several numeric columns."""
        return self

    def with_loss(self, loss, alpha=None, **parameters):
        levels = {} if alpha is None else {self.alpha: alpha}
        return self.regressor(**{self.loss: loss}, **levels, **parameters)


class SelfTuning(Family):
    def make(self, kind, n_estimators=None, **parameters):
        return super().make(kind, **parameters)

    def without_arithmetic(self):
        return replace(self, parameters={"arithmetic": False})


BOOSTERS = {
    "LGBM": Family("LGBM", metric="metric"),
    "XGB": Family("XGB", alpha="quantile_alpha"),
    "XGB exact": Family("XGB", {"tree_method": "exact"}, alpha="quantile_alpha"),
    "GBDT": Family("GBDT", loss="loss"),
    "GBDT hist": Family("GBDT", {"tree_method": "hist"}, loss="loss"),
}
FORESTS = {
    "RandomForest": Family("RandomForest"),
    "RandomForest hist": Family("RandomForest", {"tree_method": "hist"}),
    "ExtraTrees": Family("ExtraTrees"),
    "Bagging": Family("Bagging"),
}
FAMILIES = BOOSTERS | FORESTS
#: For a test that relies on `n_estimators`, which AutoBoost chooses.
with_set_rounds = pytest.mark.parametrize("family", FAMILIES, indirect=True)


@pytest.fixture
def brief_recipe(monkeypatch):
    """AutoBoost in fewer, larger steps, for tests that are not about its accuracy."""
    for name, value in {
        "MOST_SPLITS": 1,
        "TRIAL_RATE": 0.6,
        "MOST_TRIAL_ROUNDS": 25,
        "WANTED_TRIAL_ROUNDS": 1,
        "WANTED_FINAL_ROUNDS": 10,
    }.items():
        monkeypatch.setattr(f"bocage.auto.recipe.{name}", value)


@pytest.fixture(params=[*FAMILIES, "AutoBoost"])
def family(request):
    if request.param in FAMILIES:
        return FAMILIES[request.param]
    request.getfixturevalue("brief_recipe")
    return SelfTuning("AutoBoost", loss="loss")


@pytest.fixture(params=BOOSTERS)
def booster(request):
    return BOOSTERS[request.param]


def model_bytes(estimator):
    """The trees, schema and classes, to the last bit."""
    return pickle.dumps(replace(estimator.model_, attributes={}))
