"""A test that takes `family` runs for every tree family, and one that takes `booster` for those
that boost. A new family joins all of them by a line here."""

import pickle
from dataclasses import dataclass, field, replace

import pytest

import bocage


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

    def with_loss(self, loss, alpha=None, **parameters):
        levels = {} if alpha is None else {self.alpha: alpha}
        return self.regressor(**{self.loss: loss}, **levels, **parameters)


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


@pytest.fixture(params=FAMILIES)
def family(request):
    return FAMILIES[request.param]


@pytest.fixture(params=BOOSTERS)
def booster(request):
    return BOOSTERS[request.param]


def model_bytes(estimator):
    """The trees, schema and classes, to the last bit."""
    return pickle.dumps(replace(estimator.model_, attributes={}))
