"""LightGBM's parameters, `Dataset` and `Booster`."""
