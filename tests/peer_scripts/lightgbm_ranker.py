"""A ranker on query sizes, with NDCG at two cut-offs."""

import numpy as np
from lightgbm import LGBMRanker, record_evaluation

rng = np.random.default_rng(0)
X = rng.normal(size=(3000, 6))
y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(0, 0.5, 3000), [0, 1, 2])

history = {}
ranker = LGBMRanker(objective="lambdarank", n_estimators=30, num_leaves=8, n_jobs=1, verbosity=-1)
ranker.fit(
    X[:2000],
    y[:2000],
    group=[20] * 100,
    eval_set=[(X[2000:], y[2000:])],
    eval_group=[[20] * 50],
    eval_names=["test"],
    eval_at=[5, 10],
    callbacks=[record_evaluation(history)],
)

exact = {name: len(curve) for name, curve in history["test"].items()}
close_scores = [history["test"]["ndcg@10"][-1], np.corrcoef(ranker.predict(X), y)[0, 1]]
