"""Predict how long subscribers will stay, although most of them have not yet left.

The customers are simulated. Those who are still subscribed are censored: all that is known of
them is that they stay for longer than they have so far.
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import bocage

FACTORS = ["plan", "price", "visits", "complaints"]
MONTHS = np.arange(1, 37)


def simulate_customers(count: int = 20_000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    plan = random.choice(["monthly", "yearly", "family"], count)
    price, visits = random.uniform(5, 30, count).round(), random.poisson(8, count)
    complaints = random.poisson(0.4, count)
    risk = (plan == "monthly") * price / 15 + 0.5 * complaints - 0.8 * np.log1p(visits)
    stays = np.ceil(25 * np.exp(-risk) * random.exponential(size=count))
    joined_ago = random.integers(1, 49, count)
    columns = dict(zip(FACTORS, (plan, price, visits, complaints), strict=True))
    known = {"left": stays <= joined_ago, "months": np.minimum(stays, joined_ago)}
    return pd.DataFrame(columns | known | {"stays": stays})  # which real data would not have


train, test = train_test_split(simulate_customers(), random_state=0)
model = bocage.LGBMRegressor(
    objective="cox", num_leaves=6, n_estimators=500, validation=0.2, early_stopping_rounds=20
)
model.fit(train[FACTORS], train[["left", "months"]])
print(f"Still subscribed: {1 - train['left'].mean():.0%}")
print(f"Concordance:      {model.score(test[FACTORS], test[['left', 'months']]):.3f}")

curves = model.predict_survival(test[FACTORS], MONTHS)
print("\nThe share who stay for over two years:")
print(f"  by the model:            {curves[:, 23].mean():.0%}")
print(f"  in truth:                {(test['stays'] > 24).mean():.0%}")
print(f"  if censoring is ignored: {(test['months'] > 24).mean():.0%}")

# A customer pays for the first month, and for each later one that they stay into.
revenue = test["price"] * (1 + curves[:, :-1].sum(axis=1))
print("\nExpected revenue over three years, by plan:")
print(revenue.groupby(test["plan"]).mean().round().to_string())
