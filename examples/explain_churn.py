"""From a messy customer table to a classifier that says why. Needs the `plot` extra.

The table is simulated. It has text, dates, nullable integers and gaps, and goes in as it is.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import bocage


def simulate_customers(count: int = 20_000) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    days = random.integers(1, 2_000, count)
    plan = random.choice(["monthly", "yearly", "family", "trial"], count, p=[0.5, 0.25, 0.2, 0.05])
    calls = random.poisson(1.2, count)
    bill = random.lognormal(3.5, 0.4, count).round(2)
    customers = pd.DataFrame(
        {
            "joined": pd.Timestamp("2025-01-01") - pd.to_timedelta(days, "D"),
            "plan": plan,
            "town": [f"Town {number}" for number in random.zipf(1.6, count) % 300],
            "support calls": pd.Series(calls, dtype="Int64").mask(random.random(count) < 0.1),
            "monthly bill": np.where(plan == "trial", np.nan, bill),
            "pays by card": random.random(count) < 0.7,
        }
    )
    risk = -2.5 + 1.5 * (days < 200) + 2 * (plan == "trial") + 0.015 * bill * calls
    risk -= 1.2 * (plan == "yearly")
    return customers, np.where(risk + random.logistic(size=count) > 0, "left", "stayed")


X_train, X_test, y_train, y_test = train_test_split(*simulate_customers(), random_state=0)
model = bocage.LGBMClassifier(
    n_estimators=1_000, num_leaves=8, validation=0.2, early_stopping_rounds=20
)
model.fit(X_train, y_train)

staying = model.predict_proba(X_test)[:, list(model.classes_).index("stayed")]
auc = roc_auc_score(y_test == "stayed", staying)
print(f"Stopped after {model.best_iteration_} rounds. Test AUC: {auc:.3f}")

# SHAP values share out the log-odds of the second class, "stayed".
shares = pd.DataFrame(model.shap_values(X_test), columns=X_test.columns)
print("\nMean effect on the log-odds:")
print(shares.abs().mean().sort_values(ascending=False).round(3).to_string())

riskiest = staying.argmin()
print(f"\nWhy the riskiest customer has only a {staying[riskiest]:.0%} chance of staying:")
reasons = pd.DataFrame({"value": X_test.iloc[riskiest], "effect": shares.iloc[riskiest].round(2)})
print(reasons.sort_values("effect").to_string())

# The file holds the columns' names, types and categories, so a plain record is enough.
model.save("churn.bocage")
record = X_test.iloc[riskiest].to_dict()
print("\nFrom the saved model:", bocage.load("churn.bocage").predict(record)[0])
