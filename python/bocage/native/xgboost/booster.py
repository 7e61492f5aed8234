"""XGBoost's `Booster`."""

import copy
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bocage.callbacks import EvalResult
from bocage.io import xgboost_dump
from bocage.io.atomic import write_atomically
from bocage.io.exporting import xgboost_bytes, xgboost_object
from bocage.io.to_xgboost import described
from bocage.io.vector_leaves import boosts_vectors, copies_among
from bocage.model import Model
from bocage.model.attributes import PEER_ATTRIBUTES
from bocage.native import editing
from bocage.native.functions import custom_results, derivatives_of, split_metrics
from bocage.native.rounds import best_scores
from bocage.native.splits import split_value_histogram
from bocage.native.view import View
from bocage.native.xgboost import config, documents, prediction
from bocage.native.xgboost.categories import Categories
from bocage.native.xgboost.learner import Parameters, XGBoostLearner, native_parameters
from bocage.native.xgboost.matrix import DMatrix, from_xgboost
from bocage.support.extras import require
from bocage.support.ranges import OneOf

_DUMPS = {"text": xgboost_dump.as_text, "json": xgboost_dump.as_json, "dot": xgboost_dump.as_dot}
_OF_EARLY_STOPPING = ("best_iteration", "best_score")


class Booster(View):
    """A model under XGBoost's method names, which can be trained a round at a time.

    ``booster[a:b:step]`` is a booster of those rounds, and iterating gives one for each round.

    Parameters
    ----------
    params : dict or list of pairs, optional
        XGBoost's parameters.
    cache : list of DMatrix, optional
        The data sets that will be asked about after each round, with the training data first.
    model_file : str, path, bytearray or Booster, optional
        The model to start from, as for `load_model`.
    """

    learner_class, prefix = XGBoostLearner, "XGB"
    learner: XGBoostLearner

    def __init__(
        self,
        params: Parameters | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: Any = None,
    ) -> None:
        self.learner = XGBoostLearner({})
        self.stored_attributes: dict[str, str] = {}
        if isinstance(model_file, Booster):
            self.__setstate__(model_file.__getstate__())
        elif model_file is not None:
            self.load_model(model_file)
        self.set_param(params or {})
        for data in reversed(cache or ()):
            self.learner.training_data = checked(data).contents
            self.learner.expect(data.contents)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        best = state.pop("best_iteration", None)  # as released versions pickled it
        super().__setstate__(state)
        of_model = self.model_.attributes.get(PEER_ATTRIBUTES, {}) if self.learner.has_model else {}
        self.stored_attributes = dict(state.get("stored_attributes", of_model))
        self.set_attr(**{} if best is None else {"best_iteration": best})

    def copy(self) -> "Booster":
        """Make a booster that can be changed apart from this one."""
        return copy.copy(self)

    def reset(self) -> Self:
        """Let go of the data."""
        self.learner.close()
        self.learner.training_data = None
        return self

    def set_param(self, params: Parameters | str, value: Any = None) -> None:
        """Change parameters for the rounds to come: several, or one by its name and `value`."""
        changes = native_parameters({params: value} if isinstance(params, str) else params)
        self.learner.check_fit_with_model(changes)
        self.learner.change(changes)

    def save_config(self) -> str:
        """Write the parameters as JSON, laid out as by XGBoost."""
        return config.config_json(self.learner)

    def load_config(self, text: str) -> None:
        """Take the parameters in what `save_config` wrote."""
        self.learner.change(config.parameters_in(text))

    def update(
        self, dtrain: DMatrix, iteration: int = 0, fobj: Callable[..., Any] | None = None
    ) -> None:
        """Take one round.

        Parameters
        ----------
        dtrain : DMatrix
            The training data.
        iteration : int, optional
            Accepted for XGBoost's scripts. The booster counts its own rounds.
        fobj : callable, optional
            A function of (raw scores, DMatrix) that returns gradients and hessians, with any
            weights applied. The objective among the parameters still gives the link.
        """
        self.forget_best()
        self.advance(dtrain, 1, fobj)

    def advance(self, dtrain: DMatrix, rounds: int, fobj: Callable[..., Any] | None = None) -> None:
        """Take several rounds at once, as `update` takes one."""
        if self.learner.refreshes:
            raise ValueError("process_type='update' is supported by train, and not by update.")
        self.learner.advance(self._contents(dtrain), rounds, derivatives_of(fobj, dtrain, "C"))
        self._report_change()

    def refreshed(self, dtrain: DMatrix, rounds: int) -> "Booster":
        """Make a booster of the first `rounds`, with statistics and leaves from new data."""
        part, fits_leaves = self[:rounds], str(self.learner.parameters.get("refresh_leaf", 1))
        decay_rate = float(fits_leaves.lower() in ("0", "false"))
        part.adopt(part.learner.refitted(self._contents(dtrain), decay_rate))
        return part

    def forget_best(self) -> None:
        """Drop what early stopping found, which would cut off later rounds in an estimator."""
        for name in _OF_EARLY_STOPPING:
            self.stored_attributes.pop(name, None)

    def boost(
        self,
        dtrain: DMatrix,
        iteration: int = 0,
        grad: Any = None,
        hess: Any = None,
        fobj: Callable[..., Any] | None = None,
    ) -> None:
        """Take one round from the gradients `grad` and the hessians `hess`, or from `fobj`."""
        if (grad is None) != (hess is None) or (grad is None) == (fobj is None):
            raise ValueError("boost needs either grad and hess, or fobj.")
        self.update(dtrain, iteration, fobj or (lambda scores, data: (grad, hess)))

    def results(
        self, evals: Sequence[tuple[DMatrix, str]], feval: Any, output_margin: bool
    ) -> list[EvalResult]:
        """Compute what `eval_set` writes, as (data set, metric, value, higher is better)."""
        functions, of_sklearn = ([], []) if feval is None else split_metrics(feval)
        self.learner.add_metrics(of_sklearn)
        results: list[EvalResult] = []
        for data, name in evals:
            results += self.learner.evaluate(self._contents(data), name)
        for data, name in evals if functions else ():
            predict = functools.partial(self.predict, data, output_margin)
            results += custom_results(functions, predict, data, name)
        return results

    def eval_set(
        self,
        evals: Sequence[tuple[DMatrix, str]],
        iteration: int = 0,
        feval: Any = None,
        output_margin: bool = True,
    ) -> str:
        """Write the metrics of each (DMatrix, name) as ``[iteration]`` and ``name-metric:value``.

        `feval` is a function of (predictions, DMatrix) that returns (name, value). It is given raw
        scores if `output_margin`.
        """
        results = self.results(evals, feval, output_margin)
        entries = (f"{data}-{metric}:{value:.17g}" for data, metric, value, _ in results)
        return "\t".join([f"[{iteration}]", *entries])

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        """Write the metrics of one data set, as `eval_set` does."""
        return self.eval_set([(data, name)], iteration)

    def predict(
        self,
        data: DMatrix,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] = (0, 0),
        strict_shape: bool = False,
    ) -> Any:
        """Predict each row's target, probabilities or ranking score.

        Parameters
        ----------
        data : DMatrix
            The features, and any margins. XGBoost's own will do, if it holds only numbers.
        output_margin : bool, default=False
            Return scores before the link.
        pred_leaf : bool, default=False
            Return the node that each row reaches in each tree.
        pred_contribs, pred_interactions : bool, default=False
            Return the SHAP values of features or of their pairs, and last the expected value.
        approx_contribs : bool, default=False
            With `pred_contribs`, share each row's score among the splits on its paths.
        validate_features, training : bool, optional
            Accepted for XGBoost's scripts. Columns are matched by name, and no tree is dropped.
        iteration_range : (int, int), default=(0, 0)
            The first round to use, and the one after the last. An end of 0 means all, also after
            early stopping.
        strict_shape : bool, default=False
            Keep the axis of the outputs when there is only one.

        Returns
        -------
        ndarray
        """
        learner, contents = self.learner, self._contents(from_xgboost(data, self.learner))
        if output_margin + pred_leaf + pred_contribs + pred_interactions > 1:
            raise ValueError(
                "Ask for one of output_margin, pred_leaf, pred_contribs and pred_interactions."
            )
        if approx_contribs and pred_interactions:
            raise ValueError(
                "approx_contribs is not supported with pred_interactions. Leave it out."
            )
        is_scores = not (pred_leaf or pred_contribs or pred_interactions)
        if is_scores and not any(iteration_range) and learner.rounds and learner.follows(contents):
            return self._laid_out(
                learner.scores(contents, output_margin), output_margin, strict_shape
            )
        model, margin = learner.predicting_model, contents.offset
        X = contents.features_for(model.schema)
        if is_scores:
            return self._predict(model, X, margin, iteration_range, output_margin, strict_shape)
        rounds = prediction.chosen_rounds(model, None, iteration_range)
        if pred_leaf:
            return prediction.leaves(model, X, rounds, learner.n_jobs, strict_shape)
        kind = "pairs" if pred_interactions else "paths" if approx_contribs else "features"
        table = prediction.contributions(model, X, margin, rounds, learner.n_jobs, kind)
        return table[:, 0] if table.shape[1] == 1 and not strict_shape else table

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] = (0, 0),
        predict_type: str = "value",
        missing: float | None = np.nan,
        validate_features: bool = True,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> Any:
        """Predict from an array, frame or sparse matrix, with no `DMatrix`.

        `predict_type` is "value" or "margin". The other arguments are those of `predict` and
        of `DMatrix`.
        """
        is_raw = predict_type != "value" and bool(
            OneOf("margin", "value").check("predict_type", predict_type)
        )
        model = self.learner.predicting_model
        if missing is not None and missing == missing and missing != model.schema.missing_value:
            data = DMatrix(data, missing=missing, base_margin=base_margin)
            return self.predict(
                data, is_raw, iteration_range=iteration_range, strict_shape=strict_shape
            )
        return self._predict(model, data, base_margin, iteration_range, is_raw, strict_shape)

    def _predict(
        self,
        model: Model,
        X: Any,
        margin: Any,
        span: tuple[int, int],
        raw: bool,
        strict_shape: bool,
    ) -> Any:
        rounds = prediction.chosen_rounds(model, None, span) if any(span) else None
        scores = model.predict(X, "raw" if raw else "linked", margin, rounds, self.learner.n_jobs)
        return self._laid_out(scores, raw, strict_shape)

    def _laid_out(self, scores: np.ndarray, raw: bool, strict_shape: bool) -> np.ndarray:
        if scores.ndim == 2 and not raw and self.learner.objective == "multi:softmax":
            scores = scores.argmax(axis=1).astype(np.float64)
        return scores[:, np.newaxis] if strict_shape and scores.ndim == 1 else scores

    def _contents(self, data: DMatrix) -> Any:
        """Only a model that came from an estimator or a file can need more than float32."""
        contents, detailed = checked(data).contents, self.learner.detailed_features
        if detailed and data.rounded_columns:
            documents.refuse_lost_detail(self.model_, detailed, data)
        return contents

    def __getitem__(self, rounds: Any) -> "Booster":
        count = self.num_boosted_rounds()
        if len(self.model_.ensemble.coefficients):
            raise ValueError("A linear model cannot be cut into rounds.")
        if isinstance(rounds, slice):
            start, stop = (None if end is ... else end for end in (rounds.start, rounds.stop))
            if (stop or 0) > count:
                raise IndexError(f"The slice ends at {stop}, and the model has {count} rounds.")
            chosen = range(count)[start : stop or None : rounds.step]
        else:
            chosen = range(count) if rounds is ... else range(count)[rounds:][:1]
        if not chosen:
            raise IndexError(f"{rounds} holds none of the model's {count} rounds.")
        part = self.copy()
        part.adopt(editing.with_rounds(self.model_, chosen))
        part.forget_best()
        return part

    def __iter__(self) -> Iterator["Booster"]:
        return (self[round] for round in range(self.num_boosted_rounds()))

    def num_boosted_rounds(self) -> int:
        """Count the rounds."""
        return self.learner.rounds

    def num_features(self) -> int:
        """Count the columns."""
        return self.model_.schema.features

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they have any."""
        if not self.learner.has_model:
            return None if (data := self.learner.training_data) is None else data.column_names
        labels = self.model_.schema.labels
        return None if labels is None else list(map(str, labels))

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self.adopt(replace(self.model_, schema=self.model_.schema.renamed(names)))

    @property
    def feature_types(self) -> list[str] | None:
        """For each column, "c" if it is categorical and otherwise "float"."""
        return documents.feature_types(self.model_.schema) or None

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        own = [kind == "c" for kind in self.feature_types or ["q"] * self.num_features()]
        if types is not None and [kind == "c" for kind in types] != own:
            raise ValueError(
                "feature_types cannot change which of a model's columns are categorical."
            )

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Give the levels of the categorical columns."""
        return Categories(self.model_.schema)

    def attr(self, key: str) -> str | None:
        """Give an attribute of `set_attr`, or None."""
        return self.stored_attributes.get(key)

    def attributes(self) -> dict[str, str]:
        """Give every attribute of `set_attr`."""
        return dict(self.stored_attributes)

    def set_attr(self, **kwargs: Any) -> None:
        """Keep values as text, in saved files too. None removes one."""
        merged = {**self.stored_attributes, **kwargs}
        self.stored_attributes = {
            key: str(item) for key, item in merged.items() if item is not None
        }
        if kwargs:
            self._report_change()

    def _report_change(self) -> None:
        if self._on_change:
            self._on_change(self._with_attributes())

    def _with_attributes(self) -> Model:
        model = self.model_
        return replace(model, attributes={**model.attributes, PEER_ATTRIBUTES: self.attributes()})

    def _of_early_stopping(self, name: str) -> str:
        if name not in self.stored_attributes:
            raise AttributeError(f"{name} is known only after early stopping.")
        return self.stored_attributes[name]

    @property
    def best_iteration(self) -> int:
        """The best round that early stopping found, counted from 0. An estimator's is its last."""
        if self._on_change and "best_iteration" not in self.stored_attributes:
            return self.num_boosted_rounds() - 1
        return int(self._of_early_stopping("best_iteration"))

    @best_iteration.setter
    def best_iteration(self, iteration: int) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        """The deciding metric at the best round."""
        deciding = self.model_.attributes.get("deciding_metric") if self._on_change else None
        if deciding and "best_score" not in self.stored_attributes:
            return best_scores(self.model_)[deciding[0]][deciding[1]]
        return float(self._of_early_stopping("best_score"))

    @best_score.setter
    def best_score(self, score: float) -> None:
        self.set_attr(best_score=score)

    def _document(self, categories: Mapping[Any, Any] | None = None) -> dict[str, Any]:
        return documents.document_of(self._with_attributes(), self.learner.objective, categories)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """Write the model in XGBoost's format, as "ubj" or "json"."""
        is_binary = OneOf("ubj", "json").check("raw_format", raw_format) == "ubj"
        return bytearray(xgboost_bytes(self._document(), is_binary))

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Write a file of XGBoost's: JSON if its name ends in ``.json``, and else binary."""
        path = Path(fname).expanduser()
        write_atomically(path, [self.save_raw("json" if path.suffix.lower() == ".json" else "ubj")])

    def load_model(self, fname: Any) -> None:
        """Read a file of XGBoost's or its bytes, or a file that an estimator's ``save`` wrote."""
        parameters, model = documents.read(fname)
        self.learner = XGBoostLearner(self.learner.parameters, model)
        self.learner.change(parameters)
        self.stored_attributes = dict(model.attributes.get(PEER_ATTRIBUTES, {}))
        self._report_change()

    def to_xgboost(self, *, categories: Mapping[Any, Any] | None = None) -> Any:
        """Make XGBoost's own ``Booster`` of this model.

        It refuses a frame that lists a level which the model does not know. `categories` adds
        those, as for an estimator's ``export``.
        """
        return xgboost_object(self._document(categories))

    def get_dump(
        self, fmap: Any = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Write each tree as "text", "json" or Graphviz's "dot".

        `fmap` is a file that names the features. `with_stats` adds each node's gain and cover.
        """
        write = _DUMPS[OneOf(*_DUMPS).check("dump_format", dump_format)]
        if len(self.model_.ensemble.coefficients):
            return [
                xgboost_dump.linear_dump(described(self.model_), self.num_features(), dump_format)
            ]
        return [write(root, with_stats) for root in self.dumped_trees(fmap)]  # type: ignore[operator]

    def dumped_trees(self, fmap: Any = "") -> list[xgboost_dump.Node]:
        """Give each tree as the nested dicts of the JSON dump."""
        if len(self.model_.ensemble.coefficients):
            raise ValueError("A linear model has no trees. get_dump gives its coefficients.")
        model = self.model_
        roots = xgboost_dump.dumped_trees(described(model), self._names(fmap))
        if not boosts_vectors(model):
            return roots
        copies = copies_among(roots, model.ensemble.outputs, model.ensemble.trees_per_round)
        return list(map(xgboost_dump.joined, copies))

    def dump_model(
        self, fout: Any, fmap: Any = "", with_stats: bool = False, dump_format: str = "text"
    ) -> None:
        """Write what `get_dump` gives to a path or a text file."""
        trees = self.get_dump(fmap, with_stats, dump_format)
        if dump_format == "json":
            text = "[\n" + ",\n".join(trees) + "\n]"
        else:
            text = "".join(f"booster[{index}]:\n{tree}" for index, tree in enumerate(trees))
        if hasattr(fout, "write"):
            fout.write(text)
        else:
            write_atomically(Path(fout).expanduser(), [text.encode()])

    def trees_to_dataframe(self, fmap: Any = "") -> Any:
        """List every node in a pandas frame, with XGBoost's columns."""
        records = xgboost_dump.node_records(self.dumped_trees(fmap))
        return require("pandas", extra="plot").DataFrame(records)

    def _names(self, fmap: Any) -> list[str]:
        names = self.feature_names or [f"f{at}" for at in range(self.num_features())]
        for line in Path(fmap).read_text(encoding="utf-8").splitlines() if fmap else ():
            at, name, _ = line.split("\t") if "\t" in line else line.split()
            names[int(at) : int(at) + 1] = [name]
        return names

    def get_score(self, fmap: Any = "", importance_type: str = "weight") -> dict[str, Any]:
        """Give each used feature's importance by name; in a linear model, its coefficient.

        `importance_type` is "weight", "gain", "cover", "total_gain" or "total_cover".
        """
        model, names = self.model_, self._names(fmap)
        if len(coefficients := model.ensemble.coefficients):
            OneOf("weight").check("importance_type", importance_type)
            by_feature = coefficients.reshape(model.ensemble.outputs, -1).T.tolist()
            return {
                name: each if len(each) > 1 else each[0]
                for name, each in zip(names, by_feature, strict=False)
            }
        scores = prediction.importance_scores(model, importance_type)
        return {names[at]: float(scores[at]) for at in np.flatnonzero(model.importances("count"))}

    def get_fscore(self, fmap: Any = "") -> dict[str, Any]:
        """Give the number of splits on each feature that is used."""
        return self.get_score(fmap)

    def get_split_value_histogram(
        self, feature: str, fmap: Any = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """Count a feature's thresholds: each bin's upper end, and its count if above 0."""
        names = self._names(fmap)
        at = names.index(feature) if feature in names else None
        table = split_value_histogram(self.model_, at, bins, as_table=True)
        return table if as_pandas else table.to_numpy()


def checked(data: Any) -> DMatrix:
    if not isinstance(data, DMatrix):
        raise TypeError(
            f"Expected a bocage.xgboost.DMatrix, not {type(data)}. "
            "inplace_predict takes arrays and frames."
        )
    return data
