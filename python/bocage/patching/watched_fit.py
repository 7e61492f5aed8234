"""The peers' estimators fit by calling `train`, and MLflow logs their fits by wrapping that."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bocage.training.boosting.settings import as_list


@dataclass(eq=False)
class _Fit:
    """Stands where `train` takes its data, and shows a wrapper what a data class would."""

    data: Any
    label: Any
    run: Callable[[Any], Any]  # from further callbacks to the booster

    def get_data(self) -> Any:
        return self.data


def let_train_watch_fit(package: Any) -> None:
    """Give `package.sklearn` a `train`. If a tool replaces it, each fit runs inside that."""
    module, native_train = package.sklearn, package.train
    is_lightgbm = hasattr(module, "LGBMModel")
    base = module.LGBMModel if is_lightgbm else module.XGBModel
    plain_fit = base.fit

    @functools.wraps(native_train)
    def train(*args: Any, **kwargs: Any) -> Any:
        if args[1:] and isinstance(args[1], _Fit):
            return args[1].run(kwargs["callbacks"])
        return native_train(*args, **kwargs)

    @functools.wraps(plain_fit)
    def fit(self: Any, *args: Any, **kwargs: Any) -> Any:
        if module.train is train:
            return plain_fit(self, *args, **kwargs)

        def run(callbacks: Any) -> Any:
            own = as_list(kwargs.get("callbacks"))
            plain_fit(self, *args, **{**kwargs, "callbacks": [*own, *callbacks]})
            return self.booster_ if is_lightgbm else self.get_booster()

        given = inspect.signature(plain_fit).bind(self, *args, **kwargs).arguments
        parameters = self.get_params(deep=False) if is_lightgbm else self.get_xgb_params()
        rounds = {"num_boost_round": self.n_estimators}
        if not is_lightgbm:
            rounds["early_stopping_rounds"] = self.early_stopping_rounds
        module.train(parameters, _Fit(given["X"], given.get("y"), run), **rounds, callbacks=[])
        return self

    module.train, base.fit = train, fit
