"""Claim frequency with weights, a monotone constraint and a metric of the user's."""

import lightgbm as lgb
import numpy as np
from sklearn.metrics import mean_poisson_deviance

rng = np.random.default_rng(0)
X, exposure = rng.normal(size=(3000, 4)), rng.uniform(0.2, 1, 3000)
frequency = rng.poisson(exposure * np.exp(X[:, 0] / 2 - np.abs(X[:, 1]))) / exposure


def deviance(y_true, y_pred, weight):
    return "deviance", mean_poisson_deviance(y_true, y_pred, sample_weight=weight), False


model = lgb.LGBMRegressor(
    objective="poisson",
    metric="None",
    num_leaves=6,
    n_estimators=60,
    min_data_in_leaf=50,
    monotone_constraints=[1, 0, 0, 0],
    n_jobs=1,
    verbose=-1,
)
model.fit(
    X[:2000],
    frequency[:2000],
    sample_weight=exposure[:2000],
    eval_set=[(X[2000:], frequency[2000:])],
    eval_sample_weight=[exposure[2000:]],
    eval_metric=deviance,
    callbacks=[lgb.reset_parameter(learning_rate=lambda step: 0.3 * 0.97**step)],
)
model.booster_.save_model("frequency.txt")

exact = list(model.evals_result_["valid_0"]), model.n_estimators_
close_losses = [
    model.evals_result_["valid_0"]["deviance"][-1],
    np.exp(model.predict(X, raw_score=True)) @ exposure,
]
