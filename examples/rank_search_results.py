"""Learn to order a shop's search results from graded judgements. The searches are simulated."""

import numpy as np
import pandas as pd
from sklearn.metrics import ndcg_score

import bocage

FEATURES = ["intent", "text_match", "rating", "price", "days_old"]


def simulate_searches(queries: int = 1_000, results: int = 20) -> pd.DataFrame:
    random = np.random.default_rng(0)
    count = queries * results
    log = pd.DataFrame(
        {
            "query": np.repeat(np.arange(queries), results),
            "intent": np.repeat(random.choice(["exact", "cheap", "new"], queries), results),
            "text_match": random.normal(size=count),
            "rating": np.where(random.random(count) < 0.2, np.nan, random.uniform(1, 5, count)),
            "price": random.lognormal(3, 1, count),
            "days_old": random.integers(1, 1_000, count),
        }
    )
    appeal = log["text_match"] + 0.4 * (log["rating"].fillna(2.5) - 3)
    appeal -= (log["intent"] == "cheap") * (np.log(log["price"]) - 3)
    appeal += (log["intent"] == "new") * 2 * (log["days_old"] < 100)
    log["grade"] = np.digitize(appeal + random.normal(0, 0.5, count), [0.5, 1.3, 2.2])
    return log.sample(frac=1, random_state=0)  # a query's rows need not be together


def mean_ndcg(log: pd.DataFrame, scores: np.ndarray) -> float:
    by_query = np.argsort(log["query"].to_numpy()).reshape(log["query"].nunique(), -1)
    return ndcg_score(log["grade"].to_numpy()[by_query], scores[by_query], k=5)


log = simulate_searches()
train, test = log[log["query"] < 800], log[log["query"] >= 800]

# The holdout for early stopping takes whole queries.
model = bocage.LGBMRanker(n_estimators=300, eval_at=5, validation=0.2, early_stopping_rounds=20)
model.fit(train[FEATURES], train["grade"], qid=train["query"])

scores = model.predict(test[FEATURES])
print(f"NDCG@5 by text match alone: {mean_ndcg(test, test['text_match'].to_numpy()):.3f}")
print(f"NDCG@5 by the model:        {mean_ndcg(test, scores):.3f}")
page = test.assign(score=scores).query("query == 800").nlargest(5, "score")
print(f"\nThe first results of one search:\n{page.round(2).to_string(index=False)}")
