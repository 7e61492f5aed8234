"""The loss of a fit, with what it takes from the training rows, and its starting scores."""

from bocage import _core
from bocage.support.ranges import FRACTION, Number
from bocage.training import losses
from bocage.training.boosting.loss_choice import OPTIONAL_SETTINGS, chosen_loss, numbers
from bocage.training.boosting.problem import Problem, TrainingSet
from bocage.training.boosting.settings import Settings
from bocage.training.boosting.user_functions import (
    UserRows,
    custom_derivatives,
    derivatives_by_row,
)


def loss_config(problem: Problem, training: TrainingSet) -> _core.LossConfig:
    settings, classes = problem.settings, problem.classes
    loss = chosen_loss(problem.task, settings, classes)
    in_use = loss.traits.settings
    if losses.has_moving_delta(loss):
        FRACTION.check(settings.name("quantiles"), settings.quantiles)
    loss.aft_scale = training.aft_scale
    if "positive_weight" in in_use:
        loss.positive_weight = training.positive_weight
    if settings.derivatives:
        loss.custom = derivatives_by_row(settings.derivatives)
    elif callable(settings.loss) and loss.name == losses.CUSTOM:
        loss.custom = custom_derivatives(settings.loss, UserRows(training.examples, classes))
    idle = {*OPTIONAL_SETTINGS, "positive_weight"} - {
        *in_use,
        *losses.settings_of_metrics(settings.metrics),
    }
    settings.warn_if_chosen(sorted(idle), f"on the loss {loss.name!r}")
    return loss


def base_scores(settings: Settings, loss: _core.LossConfig, columns: int) -> list[float]:
    """The raw scores to start from; none, if the loss is to choose."""
    given, traits = numbers(settings, "base_score", Number()), loss.traits
    outputs = traits.outputs_for(columns)
    if len(given) not in (0, 1, outputs):
        raise ValueError(f"base_score has {len(given)} entries, for a model of {outputs} outputs.")
    predictions = given * outputs if len(given) == 1 else given
    if loss.name == losses.CUSTOM:
        return predictions
    try:
        return _core.invert_link(traits.link, traits.link_scale, predictions)
    except ValueError as error:
        raise ValueError(f"base_score {str(error).rstrip('.')}, for {loss.name}.") from None
