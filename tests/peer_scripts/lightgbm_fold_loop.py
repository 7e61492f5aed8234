"""Out-of-fold predictions on a frame with a category, stopped early in each fold."""

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

features, target = make_classification(1500, 8, n_informative=5, flip_y=0.1, random_state=0)
train = pd.DataFrame(features).add_prefix("f")
train["band"] = pd.qcut(train.pop("f0"), 6, labels=list("uvwxyz")).cat.as_unordered()
params = {
    "objective": "binary",
    "boosting_type": "gbdt",
    "n_estimators": 300,
    "num_leaves": 8,
    "feature_fraction": 0.8,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 1.0,
    "force_row_wise": True,
    "seed": 1,
    "n_jobs": 1,
    "verbose": -1,
}

oof, gains = np.zeros(len(train)), pd.Series(0.0, index=train.columns)
for fit_rows, val_rows in StratifiedKFold(3, shuffle=True, random_state=0).split(train, target):
    X_fit, X_val, y_fit = train.iloc[fit_rows], train.iloc[val_rows], target[fit_rows]
    model = lgb.LGBMClassifier(**params)
    model.fit(
        X_fit,
        y_fit,
        eval_set=[(X_fit, y_fit), (X_val, target[val_rows])],
        eval_metric="auc",
        categorical_feature=["band"],
        callbacks=[lgb.early_stopping(20), lgb.log_evaluation(50)],
    )
    oof[val_rows] = model.predict_proba(X_val, num_iteration=model.best_iteration_)[:, 1]
    gains += pd.Series(model.booster_.feature_importance("gain"), model.booster_.feature_name())

exact = {name: sorted(curves) for name, curves in model.evals_result_.items()}, gains.idxmax()
close_scores = [roc_auc_score(target, oof), model.best_score_["valid_1"]["auc"]]
