"""An Optuna objective, with early stopping in each trial."""

import optuna
import xgboost as xgb
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

X, X_val, y, y_val = train_test_split(
    *make_friedman1(8000, noise=2, random_state=0), random_state=0
)


def objective(trial):
    params = {
        "objective": "reg:squarederror",
        "eval_metric": "rmse",
        "tree_method": "hist",
        "verbosity": 0,
        "nthread": 1,
        "eta": trial.suggest_float("eta", 0.1, 0.3, log=True),
        "lambda": trial.suggest_float("lambda", 1e-3, 10, log=True),
        "alpha": trial.suggest_float("alpha", 1e-3, 10, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 4),
        "subsample": trial.suggest_float("subsample", 0.7, 1),
    }
    model = xgb.XGBRegressor(n_estimators=150, early_stopping_rounds=15, **params)
    model.fit(X, y, eval_set=[(X_val, y_val)], verbose=False)
    curve = model.evals_result()["validation_0"]["rmse"]
    trial.set_user_attr("best_is_lowest", curve[model.best_iteration] == min(curve))
    return model.best_score


study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
study.optimize(objective, n_trials=3)

exact = [trial.user_attrs for trial in study.trials]
close_losses = [trial.value for trial in study.trials]
