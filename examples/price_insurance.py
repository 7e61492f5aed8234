"""Price motor policies as claim frequency times claim size, under a regulator's rules.

The policies are simulated. A worse claims record must never lower the price, and the region's
effect must be the same for everyone.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import train_test_split

import bocage

FACTORS = ["age", "bonus_malus", "power", "region"]


def simulate_policies(count: int = 100_000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    age, power = random.integers(18, 86, count), random.integers(4, 15, count)
    malus = np.minimum(50 + random.exponential(20, count).round(), 200)
    region = random.choice(["city", "suburb", "town", "country"], count)
    years = np.minimum(random.uniform(0.05, 1.6, count), 1)
    young_and_fast = (age < 26) * (0.3 + 0.05 * power)
    frequency = 0.07 * np.exp(young_and_fast + 0.014 * (malus - 50) + 0.35 * (region == "city"))
    claims = random.poisson(frequency * years)
    cost = random.gamma(2 * claims, 400 + 50 * power)
    columns = dict(zip(FACTORS, (age, malus, power, region), strict=True))
    return pd.DataFrame(columns | {"years": years, "claims": claims, "cost": cost})


def pricing_model(loss: str) -> bocage.LGBMRegressor:
    return bocage.LGBMRegressor(
        objective=loss,
        monotone_constraints={"bonus_malus": 1, "power": 1},
        interaction_constraints=[["age", "bonus_malus", "power"], ["region"]],
        n_estimators=500,
        num_leaves=6,
        validation=0.2,
        early_stopping_rounds=20,
    )


train, test = train_test_split(simulate_policies(), random_state=0)

# The offset makes the model one of claims a year, whatever part of a year a policy ran for.
frequency = pricing_model("poisson")
frequency.fit(train[FACTORS], train["claims"], offset=np.log(train["years"]))

claimed = train[train["claims"] > 0]
size = pricing_model("gamma")
size.fit(claimed[FACTORS], claimed["cost"] / claimed["claims"], sample_weight=claimed["claims"])

expected = frequency.predict(test[FACTORS], offset=np.log(test["years"]))
flat = test["years"] * train["claims"].sum() / train["years"].sum()
print(f"Poisson deviance of one rate for all: {mean_poisson_deviance(test['claims'], flat):.4f}")
print(
    f"Poisson deviance of the model:        {mean_poisson_deviance(test['claims'], expected):.4f}"
)
premiums = expected * size.predict(test[FACTORS])
print(f"Premiums over the cost of claims:     {premiums.sum() / test['cost'].sum():.3f}")

grid = [[20, 45, 70], [50, 75, 100, 150], [7], ["town"]]
quotes = pd.MultiIndex.from_product(grid, names=FACTORS).to_frame(index=False)
one_year = np.zeros(len(quotes))
quotes["premium"] = frequency.predict(quotes, offset=one_year) * size.predict(quotes)
print("\nA year's pure premium, for a car of power 7 in a town:")
print(quotes.pivot(index="age", columns="bonus_malus", values="premium").round().to_string())
