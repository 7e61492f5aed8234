"""Forecast shops' daily sales a week ahead, with an 80% interval. The sales are simulated."""

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

import bocage

HORIZON = 7


def simulate_sales(shops: int = 30) -> pd.DataFrame:
    random = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", "2024-12-31")
    grid = [days, [f"Shop {number}" for number in range(shops)]]
    sales = pd.MultiIndex.from_product(grid, names=["day", "shop"]).to_frame(index=False)
    sales["promotion"] = random.random(len(sales)) < 0.1
    size = np.tile(random.lognormal(4.5, 0.5, shops), len(days))
    week = np.where(sales["day"].dt.day_of_week == 5, 1.5, 1.0)
    season = 1 + 0.3 * np.cos(2 * np.pi * sales["day"].dt.day_of_year / 365)
    promotion = np.where(sales["promotion"], random.lognormal(0.4, 0.3, len(sales)), 1.0)
    sales["sold"] = random.poisson(size * week * season * promotion)
    return sales


def features_of(sales: pd.DataFrame) -> pd.DataFrame:
    """Only what is known a week before. The first weeks' gaps can stay."""
    known = sales.groupby("shop")["sold"].shift(HORIZON)
    by_shop = known.groupby(sales["shop"])
    return sales[["shop", "promotion"]].assign(
        weekday=sales["day"].dt.day_name(),
        month=sales["day"].dt.month,
        week_before=known,
        month_median=by_shop.transform(lambda sold: sold.rolling(28).median()),
    )


sales = simulate_sales()
X, past = features_of(sales), sales["day"] < "2024-10-01"

# One model gives all three quantiles, and they never cross. It stops on the latest rows,
# because a random holdout would let it peek at the future.
model = bocage.LGBMRegressor(
    objective="quantile",
    alpha=[0.1, 0.5, 0.9],
    n_estimators=300,
    num_leaves=8,
    min_child_samples=100,
    validation=TimeSeriesSplit(),
    early_stopping_rounds=20,
)
model.fit(X[past], sales["sold"][past])

future = sales[~past].copy()
future[["low", "median", "high"]] = model.predict(X[~past])
covered = future["sold"].between(future["low"], future["high"]).mean()
print(f"The 80% interval held {covered:.0%} of the last quarter's sales.")
for name, forecast in (("the median", future["median"]), ("last week", X["week_before"][~past])):
    print(f"Mean absolute error of {name}: {(forecast - future['sold']).abs().mean():.1f}")
week = future[future["shop"] == "Shop 0"].head(HORIZON)
print(f"\n{week.round({'low': 0, 'median': 0, 'high': 0}).to_string(index=False)}")
