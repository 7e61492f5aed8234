"""An imbalanced classifier that is saved, loaded and trained further."""

import xgboost as xgb
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(5000, 8, n_informative=4, weights=[0.85], random_state=0)
X, X_test, y, y_test = train_test_split(X.round(1), y, random_state=0)
params = dict(
    n_estimators=20,
    max_depth=3,
    scale_pos_weight=(y == 0).sum() / y.sum(),
    eval_metric=["logloss", "aucpr"],
    enable_categorical=True,
    n_jobs=1,
)

model = xgb.XGBClassifier(**params, callbacks=[xgb.callback.EvaluationMonitor(period=10)])
model.fit(X, y, eval_set=[(X, y), (X_test, y_test)], verbose=False)
model.save_model("model.json")

loaded = xgb.XGBClassifier()
loaded.load_model("model.json")
further = xgb.XGBClassifier(**params).fit(X, y, xgb_model=loaded.get_booster())
scores = further.get_booster().get_score(importance_type="total_gain")

exact = (
    {name: list(curves) for name, curves in model.evals_result().items()},
    (loaded.predict(X_test) == model.predict(X_test)).all(),
    set(sorted(scores, key=scores.get)[-2:]),
)
close_scores = [
    model.evals_result()["validation_1"]["aucpr"][-1],
    average_precision_score(y_test, further.predict_proba(X_test)[:, 1]),
]
