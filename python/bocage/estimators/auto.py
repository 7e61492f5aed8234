"""Boosting that chooses its own settings."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from bocage.auto.fitting import Options, fit
from bocage.auto.recipe import EFFORTS
from bocage.data.dataset import Dataset
from bocage.estimators.boosted import Boosted, decision_function, staged_decision_function
from bocage.estimators.docs import documented, documented_with
from bocage.estimators.tasks import Classifier, Ranker, Regressor, task_of
from bocage.model import Model
from bocage.model.intervals import predict_interval
from bocage.model.model import Floats
from bocage.support.ranges import FLAG, NONE, OneOf, Whole
from bocage.support.ranks import Ranks
from bocage.training.boosting.arguments import FitArguments
from bocage.training.boosting.common_parameters import COMMON_PARAMETERS, quantiles_or_width
from bocage.training.boosting.family import Convert, Family, Refused
from bocage.training.boosting.settings import Settings
from bocage.training.losses import metric_name

_USE_LGBM = "Use an LGBM estimator for that."
_CHOSEN = Refused("AutoBoost chooses it. To set it yourself, use an LGBM estimator.")
_REFUSED = {
    "n_estimators": _CHOSEN,
    "learning_rate": _CHOSEN,
    "subsample": _CHOSEN,
    "tree_learner": Refused(f"AutoBoost trains in one process. {_USE_LGBM}", ("serial",)),
}


def _metric(name: str, metric: Any) -> dict[str, Any]:
    if not isinstance(metric, str) or metric_name(metric) is None:
        raise ValueError(
            f"{name} must name one of bocage's metrics, such as 'auc'; got {metric!r}."
        )
    return {"metrics": metric}


AUTO_BOOST = Family(
    fixed={"convention": "lightgbm", "poisson_damping": 0},
    parameters={
        **{name: rule for name, rule in COMMON_PARAMETERS.items() if name not in _REFUSED},
        "early_stopping_rounds": Convert("patience", Whole(1)),
        "loss": "loss",
        "alpha": quantiles_or_width,
        "tweedie_variance_power": "tweedie_power",
        "metric": _metric,
        "class_weight": "class_weight",
        "categorical_features": "categorical",
    },
    aliases={"objective": "loss"},
    refused=_REFUSED,
)

_documented = documented_with(
    parameters="""\
effort : {"quick", "normal", "thorough"}, default="normal"
    "quick" tries no arithmetic. "thorough" tries more trees on more held-out rows, and blends
    more of them at lower rates.
{categorical_features}
category_statistics : bool, default=True
    Try target statistics and counts of many-valued categories and of combinations of
    categories. A model that uses them can be exported only to ONNX.
dates_and_words : bool, optional
    Try the calendar parts of dates, the days between dates, and the words of free text, which
    also only ONNX can hold. By default, as `category_statistics`.
arithmetic : bool, optional
    Try sums, differences, products, ratios and projections of numeric columns, which also only
    ONNX can hold. By default, as `category_statistics`, unless `effort` is "quick".
text_features : list of str or int, optional
    The columns of free text. By default, those with many different texts of several words.
metric : str, optional
    What the trials are judged by, such as "auc". By default, the loss's own metric.
{constraints}
early_stopping_rounds : int, optional
    End a trial after this many rounds without improvement. By default, 25, or 35 with three or
    more classes.
validation : float or scikit-learn splitter, optional
    How rows are held out to choose the settings: this fraction, or a splitter's last splits.
    By default a fifth, at random. The final model is trained on every row.
time_limit : float, optional
    Seconds for the whole fit. Trials are dropped and steps made larger to end in time. Reading
    and binning the data, and one round of each booster, always take place.
{seed_and_threads}
verbose : int, default=0
    1 or more shows a progress bar, and then prints what was tried and what was chosen.
**aliases
    Settings that AutoBoost chooses, such as ``learning_rate``, are refused by name.""",
    attributes="""\
members_ : list of dict
    The boosters that the model is the average of, with their shares and settings.
derived_features_ : list of str
    The features that the trees use besides the columns.
best_iteration_ : int
    The number of rounds in the model, which is the sum of its members'.
best_score_ : dict
    The loss of the chosen trials' average on the held-out rows, by data set and metric.
evals_result_ : dict
    The best trial's loss on the held-out rows after each round, by data set and metric.
{column_attributes}""",
)


class AutoBoosted(Boosted):
    effort: str
    category_statistics: bool
    arithmetic: bool | None
    dates_and_words: bool | None
    text_features: Any
    _has_deflated_file = True  # users cannot choose fewer or smaller trees

    def _train(
        self, settings: Settings, arguments: FitArguments, init_model: Any, ranks: Ranks
    ) -> Model:
        given = {
            "callbacks": settings.callbacks,
            "init_model": init_model is not None,
            "comm": ranks.size > 1,
        }
        for name in filter(given.get, given):
            raise ValueError(f"AutoBoost trains several boosters, and takes no {name}. {_USE_LGBM}")
        if isinstance(arguments.X, Dataset) and not arguments.X.rows.holds_features:
            raise ValueError(f"AutoBoost needs the rows in memory, and not as batches. {_USE_LGBM}")
        return fit(task_of(self), settings, arguments, self._options())

    def _options(self) -> Options:
        effort = EFFORTS[OneOf(*EFFORTS).check("effort", self.effort)]
        statistics = FLAG.check("category_statistics", self.category_statistics)
        readings = (FLAG | NONE).check("dates_and_words", self.dates_and_words)
        if readings is None:
            readings = statistics or self.text_features is not None
        elif not readings and self.text_features is not None:
            raise ValueError("text_features needs dates_and_words. Leave one of them out.")
        intervals = FLAG.check("intervals", vars(self).get("intervals", False))
        arithmetic = (FLAG | NONE).check("arithmetic", self.arithmetic)
        if arithmetic is None:
            arithmetic = statistics and effort.tries_arithmetic
        return Options(effort, statistics, readings, arithmetic, self.text_features, intervals)

    @property
    def derived_features_(self) -> list[str]:
        """The features that the trees use besides the columns, such as "weekday(sold)"."""
        schema = self._fitted_model().schema
        return schema.feature_labels[schema.features :]

    @property
    def members_(self) -> list[dict[str, Any]]:
        """The boosters that the model is the average of, with their shares and settings."""
        return list(map(dict, self._fitted_attribute("members")))

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        """The chosen trials' average on the held-out rows: ``[data set][metric]``."""
        return dict(self._fitted_model().attributes.get("best_score", {}))


@_documented
class AutoBoostClassifier(AutoBoosted, Classifier):
    """Boosting for classes that chooses its own rate, tree size, penalties and rounds.

    Parameters
    ----------
    loss : {"log_loss", "exponential"} or callable, default="log_loss"
        A function takes ``(y, raw_scores)`` and returns gradients and hessians.
    class_weight : dict or "balanced", optional
        The weight of each label, multiplied into the rows' weights.
    {parameters_and_attributes}
    {classes}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bocage import AutoBoostClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> AutoBoostClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    decision_function = decision_function
    staged_decision_function = staged_decision_function

    def __init__(
        self,
        *,
        effort: str = "normal",
        loss: str | Callable[..., Any] = "log_loss",
        class_weight: Mapping[Any, float] | str | None = None,
        categorical_features: Any = None,
        category_statistics: bool = True,
        dates_and_words: bool | None = None,
        arithmetic: bool | None = None,
        text_features: Any = None,
        metric: str | None = None,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        early_stopping_rounds: int | None = None,
        validation: Any = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        **aliases: Any,
    ) -> None:
        self._keep(locals())

    estimator_family = AUTO_BOOST.with_defaults_of(__init__)


@_documented
class AutoBoostRegressor(AutoBoosted, Regressor):
    """Boosting for numbers that chooses its own rate, tree size, penalties and rounds.

    Parameters
    ----------
    loss : str or callable, default="squared_error"
        Any of bocage's, such as "absolute_error", "quantile", "poisson" or "tweedie". A function
        takes ``(y, raw_scores)`` and returns gradients and hessians; squared error judges it.
    alpha : float or list of float, default=0.9
        The quantiles of the quantile loss, or the width of Huber's.
    tweedie_variance_power : float, default=1.5
        From 1, which is Poisson's loss, up to 2, which is the gamma loss.
    intervals : bool, default=False
        Prepare for `predict_interval`. That trains the model up to five more times, or
        fifteen on a small table, which `time_limit` does not cover.
    {parameters_and_attributes}
    """

    def __init__(
        self,
        *,
        effort: str = "normal",
        loss: str | Callable[..., Any] = "squared_error",
        alpha: float | list[float] = 0.9,
        tweedie_variance_power: float = 1.5,
        intervals: bool = False,
        categorical_features: Any = None,
        category_statistics: bool = True,
        dates_and_words: bool | None = None,
        arithmetic: bool | None = None,
        text_features: Any = None,
        metric: str | None = None,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        early_stopping_rounds: int | None = None,
        validation: Any = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        **aliases: Any,
    ) -> None:
        self._keep(locals())

    estimator_family = AUTO_BOOST.with_defaults_of(__init__)

    @documented
    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, offset: ArrayLike | None = None
    ) -> Floats:
        """Predict bounds on each row's target, which are wider where the errors are larger.

        Parameters
        ----------
        {X}
        coverage : float, default=0.9
            The share of new rows whose target is to lie within their bounds.
        {offset}

        Returns
        -------
        ndarray of shape (rows, 2)
            The lower and the upper bound.
        """
        return predict_interval(self._fitted_model(), X, coverage, offset, self._n_jobs())


@_documented
class AutoBoostRanker(AutoBoosted, Ranker):
    """Boosting for the order of each query's rows that chooses its own settings.

    Parameters
    ----------
    loss : str or callable, default="rank_ndcg"
        "rank_ndcg", "rank_map", "rank_pairwise", or a loss for regression.
    {parameters_and_attributes}
    """

    def __init__(
        self,
        *,
        effort: str = "normal",
        loss: str | Callable[..., Any] = "rank_ndcg",
        categorical_features: Any = None,
        category_statistics: bool = True,
        dates_and_words: bool | None = None,
        arithmetic: bool | None = None,
        text_features: Any = None,
        metric: str | None = None,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        early_stopping_rounds: int | None = None,
        validation: Any = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        **aliases: Any,
    ) -> None:
        self._keep(locals())

    estimator_family = AUTO_BOOST.with_defaults_of(__init__)
