"""XGBoost's parameters, `DMatrix` and `Booster`."""
