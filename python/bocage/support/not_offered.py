"""The peers' native names at the top of the package. A call says which peer's module to import."""

from typing import NoReturn

_IMPORTS = "\n    import bocage.lightgbm as lgb\n    import bocage.xgboost as xgb"


def train(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(f"LightGBM's train() and XGBoost's differ. Choose one:{_IMPORTS}")


def DMatrix(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError("DMatrix is in XGBoost's module:\n    import bocage.xgboost as xgb")


def Booster(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(f"LightGBM's Booster and XGBoost's differ. Choose one:{_IMPORTS}")
