"""The names of `lightgbm.sklearn`."""

from bocage.estimators.lgbm import LGBMClassifier, LGBMModel, LGBMRanker, LGBMRegressor

_LGBMModelBase = LGBMModel  # by which MLflow finds the estimators

__all__ = ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor"]
