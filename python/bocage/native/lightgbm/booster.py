"""LightGBM's `Booster`."""

import json
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from bocage.callbacks import EvalResult
from bocage.io.atomic import write_atomically
from bocage.io.exporting import lightgbm_object, lightgbm_string
from bocage.io.flattening import PeerCategories
from bocage.io.lightgbm_dump import dump, node_records
from bocage.io.lightgbm_format import default_names
from bocage.io.to_lightgbm import pandas_categories
from bocage.model import Model
from bocage.model.model import Answer
from bocage.native import editing
from bocage.native.files import read_table
from bocage.native.functions import custom_results, derivatives_of, split_metrics
from bocage.native.lightgbm import prediction, strings
from bocage.native.lightgbm.dataset import Dataset
from bocage.native.lightgbm.learner import LightGBMLearner, native_parameters
from bocage.native.lightgbm.leaves import leaf_bounds, leaf_output, with_leaf_output
from bocage.native.splits import split_value_histogram
from bocage.native.view import View
from bocage.support.extras import require


class Booster(View):
    """A model under LightGBM's method names, which can be trained a round at a time.

    Parameters
    ----------
    params : dict, optional
        LightGBM's parameters, under any of their names.
    train_set : Dataset, optional
        What `update` trains on.
    model_file : str or path, optional
        A file of LightGBM's, or one that an estimator's ``save`` wrote.
    model_str : str, optional
        The text of a file of LightGBM's.

    Attributes
    ----------
    params : dict
        The parameters.
    best_iteration : int
        The best round, counted from 1, if early stopping found one. Predictions end there.
    best_score : dict
        Each metric at the best round, or else at the last: ``[data set][metric]``.
    """

    learner_class, prefix = LightGBMLearner, "LGBM"
    learner: LightGBMLearner

    def __init__(
        self,
        params: Mapping[str, Any] | None = None,
        train_set: Dataset | None = None,
        model_file: str | os.PathLike[str] | None = None,
        model_str: str | None = None,
    ) -> None:
        self._reset()
        if train_set is not None:
            self.learner = LightGBMLearner(
                native_parameters({**checked(train_set).get_params(), **(params or {})})
            )
            self._train_on(train_set)
            return
        if model_file is None and model_str is None:
            raise TypeError("A Booster needs a train_set, a model_file or a model_str.")
        if params:
            warnings.warn("params: no effect, since a saved model brings its own.", stacklevel=2)
        if model_file is not None:
            self.learner = LightGBMLearner(*strings.read_file(Path(model_file)))
        else:
            self.model_from_string(str(model_str))

    def _reset(self) -> None:
        self.best_iteration = -1
        self.best_score: dict[str, dict[str, float]] = {}
        self.name_valid_sets: list[str] = []
        self.train_data_name = "training"

    def _train_on(self, train_set: Dataset) -> None:
        self.train_set = train_set
        self.learner.training_data = train_set.contents
        vars(self).setdefault("valid_sets", [])

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state if name not in ("train_set", "valid_sets")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._reset()
        super().__setstate__(state)

    @property
    def params(self) -> dict[str, Any]:
        return self.learner.parameters

    @params.setter
    def params(self, params: Mapping[str, Any]) -> None:
        self.learner.close()
        self.learner.parameters = dict(params)

    def update(
        self, train_set: Dataset | None = None, fobj: Callable[..., Any] | None = None
    ) -> bool:
        """Take one round.

        Parameters
        ----------
        train_set : Dataset, optional
            The data for this round and the next ones. By default, that of the last.
        fobj : callable, optional
            A function of (raw scores, Dataset) that returns gradients and hessians, with any
            weights applied. From then on the model predicts raw scores.

        Returns
        -------
        bool
            Whether no tree of the round found a split.
        """
        if train_set is not None:
            self._train_on(checked(train_set))
        self.advance(1, fobj)
        return self.learner.has_stalled

    def advance(self, rounds: int, fobj: Callable[..., Any] | None = None) -> None:
        """Take several rounds at once, as `update` takes one."""
        learner, data = self.learner, self._training_data()
        if fobj is not None and learner.has_objective:
            learner.change({"objective": "none"})
        if fobj is None and not learner.has_objective:
            raise ValueError("This Booster has no objective of its own. Pass fobj to update.")
        learner.advance(data.contents, rounds, derivatives_of(fobj, data, "F"))
        self._report_change()

    def _report_change(self) -> None:
        if self._on_change:  # an estimator's best round is its last
            self.best_iteration = self.current_iteration()
        super()._report_change()

    def _training_data(self) -> Dataset:
        if "train_set" not in vars(self):
            raise ValueError(
                "This Booster no longer holds its data. Pass train_set to update, or "
                "keep_training_booster=True to train."
            )
        return self.train_set

    def rollback_one_iter(self) -> Self:
        """Take back the last round."""
        if rounds := self.current_iteration():
            self.adopt(editing.with_rounds(self.model_, range(rounds - 1)))
        return self

    def reset_parameter(self, params: Mapping[str, Any]) -> Self:
        """Change parameters for the rounds to come."""
        self.learner.change(native_parameters(params))
        return self

    def add_valid(self, data: Dataset, name: str) -> Self:
        """Add a data set for `eval_valid`."""
        self.learner.expect(checked(data).contents)
        vars(self).setdefault("valid_sets", []).append(data)
        self.name_valid_sets.append(name)
        return self

    def set_train_data_name(self, name: str) -> Self:
        """Set the name under which `eval_train` reports."""
        self.train_data_name = name
        return self

    def free_dataset(self) -> Self:
        """Let go of the training and validation data."""
        self.learner.close()
        self.learner.training_data, self.name_valid_sets = None, []
        for name in ("train_set", "valid_sets"):
            vars(self).pop(name, None)
        return self

    def eval(self, data: Dataset, name: str, feval: Any = None) -> list[EvalResult]:
        """Compute the metrics on a data set.

        Parameters
        ----------
        data : Dataset
            With labels.
        name : str
            Its name in the results.
        feval : callable or list of them, optional
            A function of (predictions, Dataset) that returns (name, value, higher is better) or
            a list of those; or a metric or scorer of scikit-learn's.

        Returns
        -------
        list of (data set, metric, value, higher is better)
        """
        learner, contents = self.learner, checked(data).contents
        if feval is None:
            return learner.evaluate(contents, name)
        functions, of_sklearn = split_metrics(feval)
        learner.add_metrics(of_sklearn)

        def predict() -> np.ndarray:
            return learner.scores(contents, raw=not learner.has_objective)

        return [*learner.evaluate(contents, name), *custom_results(functions, predict, data, name)]

    def eval_train(self, feval: Any = None) -> list[EvalResult]:
        """Compute the metrics on the training data, as `eval` does."""
        return self.eval(self._training_data(), self.train_data_name, feval)

    def eval_valid(self, feval: Any = None) -> list[EvalResult]:
        """Compute the metrics on every set of `add_valid`, as `eval` does."""
        sets = zip(vars(self).get("valid_sets", ()), self.name_valid_sets, strict=False)
        return [result for data, name in sets for result in self.eval(data, name, feval)]

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        data_has_header: bool = False,
        validate_features: bool = False,
        *,
        offset: ArrayLike | None = None,
        **kwargs: Any,
    ) -> Any:
        """Predict each row's target, probabilities or ranking score.

        Parameters
        ----------
        data : array, data frame, sparse matrix or path
            The features.
        start_iteration, num_iteration : int, optional
            Use `num_iteration` rounds from `start_iteration` on; by default, up to the best.
        raw_score : bool, default=False
            Return scores before the link.
        pred_leaf : bool, default=False
            Return the leaf that each row reaches in each tree.
        pred_contrib : bool, default=False
            Return, for each output in turn, the SHAP values and then the expected value.
        data_has_header : bool, default=False
            Whether a text file starts with the columns' names.
        validate_features : bool, default=False
            Accepted for LightGBM's scripts. Columns are always matched by name.
        offset : array, optional
            Added to the raw scores.
        **kwargs
            Parameters, of which ``num_threads`` and ``pred_early_stop`` bear on a prediction.

        Returns
        -------
        ndarray of shape (rows,) or (rows, outputs)
        """
        model = self.model_
        if type(data) is not np.ndarray:
            data = _features_in(data, data_has_header, model)
        if (
            num_iteration is None
            and start_iteration <= 0
            and 0 < self.best_iteration < model.ensemble.rounds
        ):
            num_iteration = self.best_iteration
        answer: Answer = "raw" if raw_score else "linked"
        asked = start_iteration, num_iteration, pred_leaf, pred_contrib
        n_jobs = self.learner.n_jobs
        return prediction.predict(model, data, answer, offset, None, n_jobs, *asked, options=kwargs)

    def refit(
        self,
        data: Any,
        label: Any,
        decay_rate: float = 0.9,
        reference: Dataset | None = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        dataset_params: Mapping[str, Any] | None = None,
        free_raw_data: bool = True,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> "Booster":
        """Make a booster with the same splits, whose leaves have moved towards new data.

        Each leaf keeps `decay_rate` of its value. `kwargs` are parameters, and the other
        arguments are those of `Dataset`.
        """
        if not self.learner.has_objective:
            raise ValueError("refit needs a built-in objective, and this Booster has none.")
        companions = reference, weight, group, init_score, feature_name, categorical_feature
        train_set = Dataset(data, label, *companions, dataset_params, free_raw_data)
        booster = Booster.of(self.model_, self.params).reset_parameter(kwargs)
        booster.adopt(booster.learner.refitted(train_set.contents, decay_rate))
        booster._train_on(train_set)
        return booster

    def current_iteration(self) -> int:
        """Count the rounds."""
        return self.learner.rounds

    def num_model_per_iteration(self) -> int:
        """Count the trees of one round."""
        return self.model_.ensemble.trees_per_round

    def num_trees(self) -> int:
        """Count the trees."""
        return self.current_iteration() * self.num_model_per_iteration()

    def num_feature(self) -> int:
        """Count the columns."""
        return self.model_.schema.features

    def feature_name(self) -> list[str]:
        """Give the columns' names, or Column_0, Column_1 and so on if they had none."""
        return list(self.model_.schema.names or default_names(self.num_feature()))

    @property
    def pandas_categorical(self) -> list[list[Any]] | None:
        """For each categorical column of a frame, the levels whose positions the dumps name."""
        model = self.model_
        lists = pandas_categories(model, PeerCategories(model.schema, "LightGBM", None))
        return lists if lists or model.schema.labels is not None else None

    def feature_importance(
        self, importance_type: str = "split", iteration: int | None = None
    ) -> np.ndarray:
        """Give each feature's number of splits ("split") or their total gain ("gain").

        `iteration` rounds count; by default, those up to the best.
        """
        return prediction.importances(self.part(0, iteration), importance_type)

    def get_split_value_histogram(
        self, feature: int | str, bins: Any = None, xgboost_style: bool = False
    ) -> Any:
        """Count a feature's thresholds, as ``numpy.histogram`` does or as XGBoost's frame."""
        at = self.feature_name().index(feature) if isinstance(feature, str) else feature
        return split_value_histogram(self.part(0, None), at, bins, xgboost_style)

    def get_leaf_output(self, tree_id: int, leaf_id: int) -> float:
        """Give a leaf's value. Those of the first round include the starting score."""
        return leaf_output(self.model_, tree_id, leaf_id)

    def set_leaf_output(self, tree_id: int, leaf_id: int, value: float) -> Self:
        """Set a leaf's value."""
        self.adopt(with_leaf_output(self.model_, tree_id, leaf_id, value))
        return self

    def lower_bound(self) -> float:
        """Add up each tree's lowest leaf."""
        return leaf_bounds(self.model_)[0]

    def upper_bound(self) -> float:
        """Add up each tree's highest leaf."""
        return leaf_bounds(self.model_)[1]

    def shuffle_models(self, start_iteration: int = 0, end_iteration: int = -1) -> Self:
        """Put a range of rounds in a random order, which is the same each time."""
        order = np.arange(self.current_iteration())
        stop = end_iteration if end_iteration > 0 else None
        np.random.RandomState(0).shuffle(order[max(start_iteration, 0) : stop])
        self.adopt(editing.with_rounds(self.model_, order.tolist()))
        return self

    def part(self, start: int = 0, count: int | None = None) -> Model:
        """Give `count` rounds as a model of bocage's. The starting score is the first round's."""
        model, count = self.model_, self.best_iteration if count is None else count
        rounds = range(model.ensemble.rounds)[max(start, 0) :][: count if count > 0 else None]
        part = editing.with_rounds(model, rounds)
        return (
            editing.with_ensemble(part, base_scores=0 * model.ensemble.base_scores)
            if start > 0 and not model.ensemble.average
            else part
        )

    def model_to_string(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> str:
        """Write `num_iteration` rounds, by default up to the best, in LightGBM's text format."""
        part = self.part(start_iteration, num_iteration)
        ranked = strings.ranked_importances(part, importance_type)
        return lightgbm_string(part, None, strings.written_parameters(self.params), ranked)

    def save_model(
        self,
        filename: str | os.PathLike[str],
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> Self:
        """Write what `model_to_string` gives to a file."""
        text = self.model_to_string(num_iteration, start_iteration, importance_type)
        write_atomically(filename, [text.encode()])
        return self

    def model_from_string(self, model_str: str) -> Self:
        """Replace the model and the parameters by those in LightGBM's text."""
        self.learner = LightGBMLearner(*strings.read_string(model_str))
        self._report_change()
        return self

    def dump_model(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
        object_hook: Callable[[dict[str, Any]], Any] | None = None,
    ) -> dict[str, Any]:
        """Give what `model_to_string` writes as nested dicts, each put through `object_hook`."""
        dumped = dump(self.model_to_string(num_iteration, start_iteration, importance_type))
        dumped["monotone_constraints"] = strings.monotone_list(self.params, self.model_)
        if object_hook is not None:
            dumped = json.loads(json.dumps(dumped), object_hook=object_hook)
        return dumped

    def trees_to_dataframe(self) -> Any:
        """List every node in a pandas frame, with LightGBM's columns."""
        return require("pandas", extra="plot").DataFrame(node_records(self.dump_model()))

    def to_lightgbm(self) -> Any:
        """Make LightGBM's own ``Booster`` of the rounds up to the best."""
        return lightgbm_object(self.model_to_string())

    def set_network(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuse: ranks are for the estimators."""
        raise NotImplementedError("set_network is not supported. Pass comm to an estimator's fit.")

    def free_network(self) -> Self:
        """Do nothing, since there is no network."""
        return self


def checked(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise TypeError(f"Expected a bocage.lightgbm.Dataset, not {type(data).__name__}.")
    return data


def _features_in(data: Any, header: bool, model: Model) -> Any:
    """A text file may start each row with a label, or not."""
    if isinstance(data, Dataset):
        raise TypeError("predict takes the features themselves, and not a Dataset.")
    if not isinstance(data, str | os.PathLike):
        return data
    contents = read_table(data, header, label_column=None)
    if contents.label is None and contents.X.shape[1] == model.schema.features + 1:
        contents = read_table(data, header)
    return contents.features_for(model.schema)
