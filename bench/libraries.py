"""How each library is built, fitted and asked, through its scikit-learn interface."""

from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from bench.data import Rows, Split, as_array, category_columns
from bench.settings import (
    Parameters,
    Settings,
    catboost_parameters,
    lightgbm_parameters,
    sklearn_parameters,
    xgboost_parameters,
)

FOLDS = 5


def given(**arguments: Any) -> Parameters:
    return {name: value for name, value in arguments.items() if value is not None}


class Library:
    """The defaults are scikit-learn's conventions. A suite may define a subclass of its own."""

    name: str
    module: str
    #: The start of an estimator's name.
    prefix: str

    def estimator_class(self, settings: Settings, kind: str) -> type:
        return getattr(import_module(self.module), self.prefix + kind)

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        raise NotImplementedError

    def prepare(self, X: Any, settings: Settings) -> Any:
        """What a user of this library must do to the features first. It is not timed."""
        return X

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        model.fit(train.X, train.y, **given(sample_weight=train.weight))

    def predict(self, model: Any, rows: Rows, kind: str) -> Any:
        return model.predict_proba(rows.X) if kind == "Classifier" else model.predict(rows.X)

    def shap_values(self, model: Any, X: Any) -> Any:
        import shap

        return shap.TreeExplainer(model).shap_values(X, check_additivity=False)

    def cross_validate(self, model: Any, data: Split) -> Any:
        from sklearn.model_selection import cross_validate

        return cross_validate(model, data.train.X, data.train.y, cv=FOLDS)

    def save(self, model: Any, path: Path) -> None:
        joblib.dump(model, path)

    def load(self, path: Path) -> Any:
        return joblib.load(path)


class LightGBM(Library):
    name, module, prefix = "LightGBM", "lightgbm", "LGBM"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        return {"n_jobs": threads, "random_state": 0, "verbose": -1} | lightgbm_parameters(settings)

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        def query_sizes(rows: Rows) -> np.ndarray | None:
            return None if rows.qid is None else np.unique(rows.qid, return_counts=True)[1]

        arguments = given(
            sample_weight=train.weight, init_score=train.offset, group=query_sizes(train)
        )
        if validation is not None:
            arguments |= {"eval_X": validation.X, "eval_y": validation.y}
            lists = given(eval_init_score=validation.offset, eval_group=query_sizes(validation))
            arguments |= {name: [value] for name, value in lists.items()}
        model.fit(train.X, train.y, **arguments)

    def predict(self, model: Any, rows: Rows, kind: str) -> Any:
        predictions = super().predict(model, rows, kind)
        return predictions if rows.offset is None else predictions * np.exp(rows.offset)

    def shap_values(self, model: Any, X: Any) -> Any:
        return model.predict(X, pred_contrib=True)

    def cross_validate(self, model: Any, data: Split) -> Any:
        import lightgbm

        objective = "binary" if data.kind == "Classifier" else "regression"
        parameters = given(**model.get_params() | {"importance_type": None, "objective": objective})
        rounds = parameters.pop("n_estimators")
        table = lightgbm.Dataset(data.train.X, data.train.y)
        return lightgbm.cv(parameters, table, rounds, nfold=FOLDS, stratified=False)

    def save(self, model: Any, path: Path) -> None:
        model.booster_.save_model(path)

    def load(self, path: Path) -> Any:
        return import_module(self.module).Booster(model_file=path)


class QuantisedLightGBM(LightGBM):
    name = "LightGBM quantised"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        return super().parameters(settings, threads) | {"use_quantized_grad": True}


class XGBoost(Library):
    name, module, prefix = "XGBoost", "xgboost", "XGB"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        common = {"n_jobs": threads, "random_state": 0, "enable_categorical": True}
        return common | xgboost_parameters(settings)

    def prepare(self, X: Any, settings: Settings) -> Any:
        # The exact method takes no categories.
        return as_array(X) if settings.method == "exact" and category_columns(X) else X

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        arguments = given(sample_weight=train.weight, base_margin=train.offset, qid=train.qid)
        if validation is not None:
            lists = given(
                eval_set=(validation.X, validation.y),
                base_margin_eval_set=validation.offset,
                eval_qid=validation.qid,
            )
            arguments |= {name: [value] for name, value in lists.items()}
        model.fit(train.X, train.y, verbose=False, **arguments)

    def predict(self, model: Any, rows: Rows, kind: str) -> Any:
        if rows.offset is None:
            return super().predict(model, rows, kind)
        return model.predict(rows.X, base_margin=rows.offset)

    def matrix(self, X: Any, y: Any = None) -> Any:
        return import_module("xgboost").DMatrix(X, y, enable_categorical=True)

    def shap_values(self, model: Any, X: Any) -> Any:
        return model.get_booster().predict(self.matrix(X), pred_contribs=True)

    def cross_validate(self, model: Any, data: Split) -> Any:
        import xgboost

        table = self.matrix(data.train.X, data.train.y)
        return xgboost.cv(model.get_xgb_params(), table, model.n_estimators, nfold=FOLDS)

    def save(self, model: Any, path: Path) -> None:
        path.write_bytes(model.get_booster().save_raw())

    def load(self, path: Path) -> Any:
        return import_module("xgboost").Booster(model_file=bytearray(path.read_bytes()))


class Hessboost(XGBoost):
    name, module, prefix = "hessboost", "hessboost.sklearn", "Hessboost"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        return {"n_jobs": threads, "random_state": 0} | xgboost_parameters(settings)

    def matrix(self, X: Any, y: Any = None) -> Any:
        return import_module("hessboost").DMatrix(X, y)

    def cross_validate(self, model: Any, data: Split) -> Any:
        import hessboost

        if data.kind == "Classifier":
            model.set_params(objective="binary:logistic")
        table = self.matrix(data.train.X, data.train.y)
        return hessboost.cv(model._train_params(), table, model.n_estimators, nfold=FOLDS)

    def load(self, path: Path) -> Any:
        return import_module("hessboost").Booster(path)


class CatBoost(Library):
    name, module, prefix = "CatBoost", "catboost", "CatBoost"

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        quiet = {"verbose": False, "allow_writing_files": False}
        return {"thread_count": threads, "random_seed": 0} | quiet | catboost_parameters(settings)

    def prepare(self, X: Any, settings: Settings) -> Any:
        filled = {
            name: X[name].cat.add_categories("(missing)").fillna("(missing)")
            for name in category_columns(X)
        }
        return X.assign(**filled) if filled else X

    def pool(self, rows: Rows) -> Any:
        categories = category_columns(rows.X)
        return import_module(self.module).Pool(
            rows.X,
            rows.y,
            weight=rows.weight,
            cat_features=categories,
            baseline=rows.offset,
            group_id=rows.qid,
        )

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        model.fit(self.pool(train), eval_set=validation and self.pool(validation))

    def predict(self, model: Any, rows: Rows, kind: str) -> Any:
        if rows.offset is None:
            return super().predict(model, rows, kind)
        return model.predict(self.pool(rows))

    def shap_values(self, model: Any, X: Any) -> Any:
        pool = import_module(self.module).Pool(X, cat_features=category_columns(X))
        return model.get_feature_importance(pool, type="ShapValues")

    def save(self, model: Any, path: Path) -> None:
        model.save_model(str(path))

    def load(self, path: Path) -> Any:
        return import_module(self.module).CatBoost().load_model(str(path))


class ScikitLearn(Library):
    name, module = "scikit-learn", "sklearn.ensemble"

    @staticmethod
    def prefix_for(settings: Settings) -> str:
        return {
            "hist": "HistGradientBoosting",
            "gbdt": "GradientBoosting",
            "forest": "RandomForest",
            "extra_trees": "ExtraTrees",
            "bagging": "Bagging",
        }[settings.method]

    def estimator_class(self, settings: Settings, kind: str) -> type:
        return getattr(import_module(self.module), self.prefix_for(settings) + kind)

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        jobs = {} if settings.method in ("hist", "gbdt") else {"n_jobs": threads}
        return {"random_state": 0} | jobs | sklearn_parameters(settings)

    def prepare(self, X: Any, settings: Settings) -> Any:
        X = as_array(X) if category_columns(X) else X
        return fill_missing(X) if settings.method == "gbdt" else X


class OneDal(ScikitLearn):
    name, module = "oneDAL", "sklearnex.ensemble"

    def prepare(self, X: Any, settings: Settings) -> Any:
        # Given a NaN it would quietly hand the work to scikit-learn.
        return fill_missing(super().prepare(X, settings))


def fill_missing(X: Any) -> Any:
    """Missing values become one value below all others."""
    if isinstance(X, np.ndarray | pd.DataFrame) and np.isnan(X).any(axis=None):
        return np.nan_to_num(X, nan=np.nanmin(X) - 1)
    return X


class Bocage(Library):
    name, module = "bocage", "bocage"

    def estimator_class(self, settings: Settings, kind: str) -> type:
        prefix = {"defaults": "AutoBoost", "gbdt": "GBDT"}.get(settings.method)
        if prefix is None:
            peer = namesake(settings)
            prefix = ScikitLearn.prefix_for(settings) if peer is SKLEARN else peer.prefix
        return getattr(import_module(self.module), prefix + kind)

    def parameters(self, settings: Settings, threads: int) -> Parameters:
        shared = namesake(settings).parameters(settings, threads)
        own = {"n_jobs": threads, "random_state": 0} | settings.bocage
        return own if settings.method == "defaults" else shared | own

    def fit(self, model: Any, train: Rows, validation: Rows | None) -> None:
        arguments = given(sample_weight=train.weight, offset=train.offset, qid=train.qid)
        if validation is not None:
            arguments |= given(X_val=validation.X, y_val=validation.y)
            arguments |= given(offset_val=validation.offset, qid_val=validation.qid)
        model.fit(train.X, train.y, **arguments)

    def predict(self, model: Any, rows: Rows, kind: str) -> Any:
        if rows.offset is None:
            return super().predict(model, rows, kind)
        return model.predict(rows.X, offset=rows.offset)

    def shap_values(self, model: Any, X: Any) -> Any:
        return model.shap_values(X)

    def cross_validate(self, model: Any, data: Split) -> Any:
        return import_module(self.module).cv(model, data.train.X, data.train.y, cv=FOLDS)

    def save(self, model: Any, path: Path) -> None:
        model.save(path)

    def load(self, path: Path) -> Any:
        return import_module(self.module).load(path)


BOCAGE = Bocage()
LIGHTGBM = LightGBM()
QUANTISED_LIGHTGBM = QuantisedLightGBM()
XGBOOST = XGBoost()
HESSBOOST = Hessboost()
CATBOOST = CatBoost()
SKLEARN = ScikitLearn()
ONEDAL = OneDal()
BOOSTERS = (LIGHTGBM, QUANTISED_LIGHTGBM, XGBOOST, HESSBOOST)


def namesake(settings: Settings) -> Library:
    """The peer whose parameters and formulas our estimator follows: the one to match in loss."""
    if settings.method == "defaults":
        return CATBOOST
    if settings.method in ("hist", "exact"):
        return LIGHTGBM if settings.leaves else XGBOOST
    return SKLEARN
