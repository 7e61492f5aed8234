"""Which loss a fit uses, and its settings: all that can be said of it before the rows are read."""

from functools import partial

from bocage import _core
from bocage.data.labels import Classes
from bocage.data.targets import Task, TimeReader
from bocage.data.times import read_times
from bocage.support.ranges import FRACTION, Number
from bocage.training import losses
from bocage.training.boosting.settings import Settings, as_list

_Kind = _core.TargetKind
_DEFAULT_LOSS = {
    "regression": "squared_error",
    "classification": "log_loss",
    "ranking": "rank_ndcg",
}
#: A regressor may fit probabilities, and a ranker may score each row on its own.
_KINDS_OF_TASK = {
    "regression": (_Kind.numbers, _Kind.shares, _Kind.times),
    "classification": (_Kind.shares, _Kind.two_classes, _Kind.classes),
    "ranking": (_Kind.relevance, _Kind.numbers, _Kind.shares),
}
#: The fields of Settings and LossConfig that only some losses read, and that need no translation.
_COPIED = (
    *("huber_delta", "fair_width", "tweedie_power", "poisson_damping", "steepness", "fits_roots"),
    *("rank_truncation", "rank_normalize", "rank_by_distance"),
)
OPTIONAL_SETTINGS = (*_COPIED, "quantiles", "aft_noise", "aft_scale")


def chosen_loss(task: Task, settings: Settings, classes: Classes | None) -> _core.LossConfig:
    loss = _core.LossConfig()
    if classes is not None:
        loss.classes = 2 if isinstance(classes, list) else len(classes)
    loss.name = _named_loss(task, settings)
    if classes is not None:
        loss.name = _for_class_count(loss, settings, isinstance(classes, list))
    loss.convention = getattr(_core.Convention, settings.convention)
    for setting in _COPIED:
        if setting != "steepness" or setting in loss.traits.settings:
            setattr(loss, setting, getattr(settings, setting))
    if "quantiles" in loss.traits.settings:
        loss.quantiles = _quantiles(settings)
    loss.aft_noise = getattr(_core.Noise, settings.aft_noise)
    loss.rank_gain = relevance_gain(settings)
    loss.seed = settings.seed if settings.loss_seed is None else settings.loss_seed
    # XGBoost's linear softmax starts every class alike, and leaves the rest to its intercepts.
    is_linear_softmax = settings.step == "linear" and loss.traits.link == _core.Link.softmax
    loss.start_from_average = settings.start_from_average and not is_linear_softmax
    return loss


def time_reader(task: Task, settings: Settings) -> TimeReader | None:
    """What reads y, if the loss is one of times to an event."""
    if losses.traits_of(_named_loss(task, settings)).targets != _Kind.times:
        return None
    return partial(read_times, signed=str(settings.loss).lower() == "survival:cox")


def relevance_gain(settings: Settings) -> _core.RelevanceGain:
    gain = _core.RelevanceGain()
    gain.exponential = settings.exponential_gain
    gain.table = numbers(settings, "relevance_gains", Number(0))
    return gain


def numbers(settings: Settings, setting: str, allowed: Number) -> list[float]:
    """A setting that is None, a number or a list of them."""
    items = as_list(getattr(settings, setting))
    return [allowed.check(settings.name(setting), item) for item in items]


def _named_loss(task: Task, settings: Settings) -> str:
    given, parameter = settings.loss, settings.name("loss")
    if given is None:
        return _DEFAULT_LOSS[task]
    if callable(given):
        return losses.CUSTOM
    if not isinstance(given, str):
        raise ValueError(f"{parameter} must be the name of a loss, or a function; got {given!r}.")
    try:
        name = losses.loss_name(given)
    except ValueError as error:
        raise ValueError(f"{parameter}: {error}") from None
    if losses.traits_of(name).targets not in _KINDS_OF_TASK[task]:
        raise ValueError(
            f"{parameter}={given!r} is a loss for {losses.task_of(name)}, and this estimator is "
            f"for {task}."
        )
    return name


def _for_class_count(loss: _core.LossConfig, settings: Settings, is_multilabel: bool) -> str:
    """The name of `loss`, or of its counterpart for the number of classes that there are."""
    traits = loss.traits
    if loss.classes == 1:
        return "softmax"  # which is certain of the only class
    if traits.targets == _Kind.classes:
        has_one_output = loss.classes == 2 and (is_multilabel or not settings.output_per_class)
        return traits.counterpart if has_one_output else loss.name
    if loss.classes > 2 and not traits.counterpart:
        raise ValueError(
            f"{settings.name('loss')}={settings.loss!r} is for two classes, but y has "
            f"{loss.classes}."
        )
    return traits.counterpart if loss.classes > 2 else loss.name


def _quantiles(settings: Settings) -> list[float]:
    quantiles = numbers(settings, "quantiles", FRACTION)
    if not quantiles or quantiles != sorted(set(quantiles)):
        raise ValueError(
            f"{settings.name('quantiles')} must list quantiles in rising order; got {quantiles}."
        )
    return quantiles
