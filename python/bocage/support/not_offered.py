"""The peers' native interface. A script may import these names; a call says what to write."""

from typing import NoReturn


def train(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(
        "bocage has no train(). Pass the parameters to an estimator:\n"
        "    model = bocage.LGBMRegressor(**params, n_estimators=num_boost_round)\n"
        "    model.fit(X, y, eval_set=[(X_val, y_val)])\n"
        "Use LGBMClassifier or LGBMRanker for those tasks, and the XGB classes for XGBoost's "
        "parameter names."
    )


def DMatrix(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(
        "bocage has no DMatrix. Pass your array or frame to an estimator:\n"
        "    model = bocage.XGBRegressor(**params).fit(X, y)\n"
        "To bin once for many fits, write model.fit(bocage.Dataset(X, y))."
    )


def Booster(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError(
        "bocage has no Booster: the fitted estimator is the model. To read one from a file:\n"
        "    model = bocage.convert(path)  # written by LightGBM or XGBoost\n"
        "    model = bocage.load(path)     # written by model.save(path)"
    )
