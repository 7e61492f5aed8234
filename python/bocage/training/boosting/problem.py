"""What is to be learned: every decision that depends on the training data as a whole.

Training on several ranks must agree on exactly these.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bocage import _core
from bocage.data import Schema
from bocage.data.labels import Classes, encode_labels, find_classes, merge_classes
from bocage.data.missing import Missing
from bocage.data.rows import Encoding, Rows
from bocage.data.shards import row_runs
from bocage.data.targets import Examples, Task, scaled_weights
from bocage.model import Model
from bocage.support.aliases import either
from bocage.support.ranks import SOLO, Ranks
from bocage.training.boosting.aft_scale import estimated_scale
from bocage.training.boosting.engine_config import Extent, binning_config
from bocage.training.boosting.loss_choice import chosen_loss, time_reader
from bocage.training.boosting.settings import Settings
from bocage.training.losses import is_xgboost_spelling


@dataclass(frozen=True)
class TrainingSet:
    """The rows that one booster is trained on, as the engine reads them."""

    examples: Examples  # with class weights applied
    schema: Schema
    binned: _core.Dataset
    tables: Callable[[], Iterable[_core.Table]]
    targets: _core.Targets
    extent: Extent
    positive_weight: float
    aft_scale: float = 1.0


@dataclass(frozen=True)
class Problem:
    """The user's data, checked, with the settings and any model to continue."""

    task: Task
    settings: Settings
    data: Rows
    examples: Examples
    classes: Classes | None
    init: Model | None = None
    ranks: Ranks = SOLO  # all of them; `examples.ranks` are those that hold other rows
    needs_offset: bool = True  # whether an offset, if there is one, is required at prediction

    @classmethod
    def read(
        cls,
        task: Task,
        settings: Settings,
        data: Rows,
        init: Model | None = None,
        ranks: Ranks = SOLO,
    ) -> Self:
        if task == "ranking" and data.qid is None:
            raise ValueError("A ranker needs each row's query. Pass qid, or the sizes as group.")
        if task != "ranking" and data.qid is not None:
            raise ValueError(
                "qid and group are for rankers. To keep groups of rows together in a validation "
                "split, pass groups."
            )
        row_ranks = ranks if settings.tree_learner == "data" else SOLO
        examples = data.examples(
            labels=task == "classification", ranks=row_ranks, times=time_reader(task, settings)
        )
        if init is not None:
            _check_can_continue(init, task, examples, settings.average)
            init = init if examples.offsets is None else init.under_offset()
        classes = None
        if task == "classification":
            classes = _classes(examples, settings.class_count) if init is None else init.classes
        if data.has_one_offset:
            traits = chosen_loss(task, settings, classes).traits
            examples = examples.with_offset_repeated(traits.outputs_for(examples.target_count))
        return cls(task, settings, data, examples, classes, init, ranks)

    def training_set(self, rows: Examples) -> TrainingSet:
        """Weigh, encode and bin some of `examples`."""
        settings = self.settings
        if settings.class_weight is not None and self.classes is None:
            raise ValueError("class_weight is for classifiers. Pass sample_weight to fit instead.")
        rows = rows.with_class_weight(settings.class_weight)
        categorical = either(
            **{
                settings.name("categorical"): settings.categorical,
                "the Dataset's categorical_feature": self.data.categorical_feature,
            }
        )
        ranks = rows.ranks
        if ranks.engine:
            ranks.engine.set_row_runs(row_runs(rows))
        known = self.init.schema if self.init else None
        binning = binning_config(settings)
        encoding = Encoding(categorical, binning, settings.levels, known, self._missing())
        schema, binned, tables = self.data.features(rows, encoding, settings.threads)
        weight = total = ranks.total(len(rows))
        if rows.weights is not None:
            weight = ranks.exact_sum(scaled_weights(rows.weights, ranks))
        training = TrainingSet(
            rows,
            schema,
            binned,
            tables,
            rows.targets(self.classes),
            Extent(total, weight, rows.target_count, rows.qid is not None),
            self._positive_weight(rows),
        )
        return (
            replace(training, aft_scale=self._aft_scale(training)) if rows.time_form else training
        )

    def _aft_scale(self, training: TrainingSet) -> float:
        """The user's, or that of the model to continue, or XGBoost's 1, or else an estimate."""
        settings = self.settings
        given = settings.aft_scale or (self.init and self.init.loss.get("aft_scale", 1.0))
        is_used = "aft_scale" in chosen_loss(self.task, settings, None).traits.settings
        if given or not is_used or is_xgboost_spelling(settings.loss):
            return given or 1.0
        parts = training.examples, training.schema, training.binned, training.targets
        return estimated_scale(settings, *parts, training.extent)

    def _missing(self) -> Missing:
        settings, init = self.settings, self.init
        absent = settings.absent_is_missing
        if init is not None and init.schema.missing_value != 0:
            absent |= init.ensemble.absent_is_missing
        negative = settings.negative_codes_are_missing
        if settings.missing is None or settings.missing_is_zero:
            return Missing(absent=absent, negative_codes=negative)
        return Missing(settings.missing, settings.convention == "xgboost", absent, negative)

    def _positive_weight(self, rows: Examples) -> float:
        settings = self.settings
        if not settings.balance_positives:
            return settings.positive_weight
        name = settings.name("balance_positives")
        if settings.positive_weight != 1:
            raise ValueError(f"{name} sets {settings.name('positive_weight')}. Give only one.")
        if self.task == "ranking" and settings.loss == "binary":
            labels = rows.y > 0
        elif isinstance(self.classes, np.ndarray) and len(self.classes) <= 2:
            labels = encode_labels(rows.y, self.classes)
        else:
            raise ValueError(f"{name} is for two classes. For more, set class_weight='balanced'.")
        counts = np.bincount(labels, minlength=2)
        negatives, positives = rows.ranks.total(counts).tolist()
        return float(negatives / positives) if negatives and positives else 1.0


def _classes(examples: Examples, count: int) -> Classes:
    if count:
        numbers = np.arange(count)
        return numbers if examples.y.ndim == 1 else [numbers] * examples.target_count
    classes = merge_classes(examples.ranks.gather(find_classes(examples.y)))
    if not isinstance(classes, list) or all(len(column) == 2 for column in classes):
        return classes
    # A label that is always or never present takes the two values that the others have.
    shared = np.unique(np.concatenate(classes))
    if len(shared) != 2:
        column = next(index for index, values in enumerate(classes) if len(values) != 2)
        raise ValueError(
            f"With several target columns each must have two classes, but column {column} has "
            f"{len(classes[column])}. Use scikit-learn's MultiOutputClassifier, or a forest."
        )
    return [shared] * len(classes)


def _check_can_continue(init: Model, task: Task, examples: Examples, averages: bool) -> None:
    if init.ensemble.average and not averages:
        raise ValueError("init_model is a forest, which boosting cannot continue. Use an offset.")
    if init.schema.derived:
        raise ValueError(
            "init_model has features that AutoBoost derived from its training rows, which further "
            "rounds would overfit. Fit it with category_statistics=False."
        )
    if (init.classes is not None) != (task == "classification"):
        kind = "is not" if init.classes is None else "is"
        raise ValueError(f"init_model {kind} a classifier, so it cannot continue as {task}.")
    if init.needs_offset and examples.offsets is None:
        raise ValueError("init_model was fitted with an offset. Pass offset to continue it.")
