"""The boosters are ordinary scikit-learn estimators."""

import pickle

import numpy as np
import optuna
import pytest
from boosting_data import as_classes, smooth_table
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import bocage

X, y = smooth_table(rows=300)
CLASSIFIERS = [bocage.LGBMClassifier, bocage.XGBClassifier, bocage.GBDTClassifier]
REGRESSORS = [bocage.LGBMRegressor, bocage.XGBRegressor, bocage.GBDTRegressor]


def waived(estimator):
    """A check that scikit-learn's own boosters waive too.

    On its 15 rows, two features give XGBClassifier the same two leaves in mirror image, and
    rounding picks between them. The other boosters meet no such tie there.
    """
    if not isinstance(estimator, bocage.XGBClassifier):
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": "a weight of 2 is not always two rows"
        for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore:alpha. no effect")  # a check sets every alpha
@parametrize_with_checks(
    [family(n_estimators=20, n_jobs=1) for family in CLASSIFIERS + REGRESSORS],
    expected_failed_checks=waived,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("family", CLASSIFIERS + REGRESSORS)
def test_a_search_over_a_pipeline_and_partial_dependence(family):
    target = as_classes(y) if family in CLASSIFIERS else y
    pipeline = make_pipeline(StandardScaler(), family(n_estimators=15))
    rate = f"{family.__name__.lower()}__learning_rate"
    search = GridSearchCV(pipeline, {rate: [1e-4, 0.2]}, cv=2).fit(X, target)
    assert search.best_params_ == {rate: 0.2}
    (curve,) = partial_dependence(search.best_estimator_, X, [0], grid_resolution=3)["average"]
    assert curve[0] < curve[1] < curve[2]


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_calibration(family):
    labels = as_classes(y)
    model = CalibratedClassifierCV(family(n_estimators=10), cv=2).fit(X, labels)
    assert model.score(X, labels) > 0.8
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(labels.mean(), abs=0.05)


@pytest.mark.parametrize("family", CLASSIFIERS + REGRESSORS)
def test_an_optuna_study(family):
    target = as_classes(y) if family in CLASSIFIERS else y

    def objective(trial):
        rate = trial.suggest_categorical("learning_rate", [1e-4, 0.2])
        return np.mean(
            cross_val_score(family(n_estimators=10, learning_rate=rate), X, target, cv=2)
        )

    grid = optuna.samplers.GridSampler({"learning_rate": [1e-4, 0.2]}, seed=0)
    study = optuna.create_study(direction="maximize", sampler=grid)
    study.optimize(objective, n_trials=2)
    assert study.best_params == {"learning_rate": 0.2}


def test_a_subclass_may_have_a_parameter_named_family():
    class Claims(bocage.LGBMRegressor):
        def __init__(self, family="gamma"):
            super().__init__(objective=family, n_estimators=2)
            self.family = family

    assert Claims().fit(X, np.exp(y)).model_.loss["name"] == "gamma"


@pytest.mark.parametrize("family", REGRESSORS)
def test_a_regressor_has_a_picklable_score_and_no_decision_function(family):
    model = family(n_estimators=2).fit(X, y)
    assert pickle.loads(pickle.dumps(model.score))(X, y) == model.score(X, y)
    assert not [name for name in dir(family) if "decision_function" in name]
