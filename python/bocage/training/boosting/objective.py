"""The loss of a fit: a built-in one by any of its names, or a Python function."""

from bocage import _core
from bocage.support.ranges import FRACTION, Number
from bocage.training import losses
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings, as_list
from bocage.training.boosting.user_functions import UserRows, custom_derivatives

_DEFAULT_LOSS = {
    "regression": "squared_error",
    "classification": "log_loss",
    "ranking": "rank_ndcg",
}
_LOSSES_OF_SETTING = {
    "quantiles": ("quantile",),
    "huber_delta": ("huber", "pseudo_huber"),
    "tweedie_power": ("tweedie",),
    "poisson_damping": ("poisson",),
    **dict.fromkeys(
        ("rank_truncation", "rank_normalize", "rank_by_distance"),
        ("rank_ndcg", "rank_map", "rank_pairwise"),
    ),
}


def loss_config(problem: Problem, training: TrainingSet) -> _core.LossConfig:
    settings, classes = problem.settings, problem.classes
    loss = _core.LossConfig()
    if classes is not None:
        loss.classes = 2 if isinstance(classes, list) else len(classes)
    loss.name = name = _loss_name(problem, loss.classes)
    loss.convention = getattr(_core.Convention, settings.convention)
    if name == "quantile":
        loss.quantiles = _quantiles(settings)
    if name == "huber" and settings.convention == "sklearn":
        FRACTION.check(settings.name("quantiles"), settings.quantiles)
    loss.huber_delta = settings.huber_delta
    loss.tweedie_power = settings.tweedie_power
    loss.poisson_damping = settings.poisson_damping
    # XGBoost's linear softmax starts every class alike, and leaves the rest to its intercepts.
    is_linear_softmax = settings.step == "linear" and name == "softmax"
    loss.start_from_average = settings.start_from_average and not is_linear_softmax
    loss.rank_truncation = settings.rank_truncation
    loss.rank_normalize = settings.rank_normalize
    loss.rank_by_distance = settings.rank_by_distance
    loss.rank_gain = relevance_gain(settings)
    loss.positive_weight = training.positive_weight
    if loss.positive_weight != 1 and name != "log_loss" and loss.classes != 1:
        raise ValueError(
            f"{settings.name('positive_weight')} is for the log loss of two classes. "
            "Pass sample_weight to fit instead, or set class_weight."
        )
    if callable(settings.loss) and name == "custom":
        loss.custom = custom_derivatives(settings.loss, UserRows(training.examples, classes))
    idle = [setting for setting, users in _LOSSES_OF_SETTING.items() if name not in users]
    settings.warn_if_chosen(idle, f"on the loss {name!r}")
    return loss


def relevance_gain(settings: Settings) -> _core.RelevanceGain:
    gain = _core.LossConfig().rank_gain
    gain.exponential = settings.exponential_gain
    gain.table = _numbers(settings, "relevance_gains", Number(0))
    return gain


def base_scores(settings: Settings, loss: _core.LossConfig, columns: int) -> list[float]:
    """The raw scores to start from; none, if the loss is to choose."""
    given = _numbers(settings, "base_score", Number())
    outputs = loss.classes if loss.name == "softmax" or loss.classes > 2 else columns
    outputs *= len(loss.quantiles)
    if len(given) not in (0, 1, outputs):
        raise ValueError(f"base_score has {len(given)} entries, for a model of {outputs} outputs.")
    raw = [losses.raw_score(loss, prediction) for prediction in given]
    return raw * outputs if len(raw) == 1 else raw


def _loss_name(problem: Problem, class_count: int) -> str:
    given, parameter = problem.settings.loss, problem.settings.name("loss")
    if callable(given):
        name = "custom"
    elif given is None:
        name = _DEFAULT_LOSS[problem.task]
    elif isinstance(given, str):
        name = _builtin_loss(given, parameter, problem.task)
    else:
        raise ValueError(f"{parameter} must be the name of a loss, or a function; got {given!r}.")
    if problem.classes is None:
        return name
    if class_count > 2 and name == "exponential":
        raise ValueError(f"{parameter}={given!r} is for two classes, but y has {class_count}.")
    if class_count == 1 or (class_count > 2 and name != "custom"):
        return "softmax"
    return "log_loss" if name == "softmax" else name


def _builtin_loss(spelling: str, parameter: str, task: str) -> str:
    try:
        name = losses.loss_name(spelling)
    except ValueError as error:
        raise ValueError(f"{parameter}: {error}") from None
    own_task = losses.LOSSES[name].task
    # Log loss also fits probabilities, and a ranker may score each row on its own.
    is_pointwise = own_task == "regression" or name == "log_loss"
    if own_task != task and not (is_pointwise and task != "classification"):
        raise ValueError(
            f"{parameter}={spelling!r} is a loss for {own_task}, and this estimator is for {task}."
        )
    return name


def _quantiles(settings: Settings) -> list[float]:
    quantiles = _numbers(settings, "quantiles", FRACTION)
    if not quantiles or quantiles != sorted(set(quantiles)):
        raise ValueError(
            f"{settings.name('quantiles')} must list quantiles in rising order; got {quantiles}."
        )
    return quantiles


def _numbers(settings: Settings, setting: str, allowed: Number) -> list[float]:
    """A setting that is None, a number or a list of them."""
    items = as_list(getattr(settings, setting))
    return [allowed.check(settings.name(setting), item) for item in items]
