"""What the two boosters share: a learner, and a way back to the estimator that they came from."""

import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Self

from bocage.io.importing import Imported
from bocage.model import Model
from bocage.native.learner import Learner
from bocage.support.parameters import unknown_parameter
from bocage.training.boosting.family import Family


class View:
    """The base of the boosters. A copy or a pickle holds the model, and no data."""

    learner_class: ClassVar[Any]
    prefix: ClassVar[Any]  # of its estimators' names
    learner: Learner
    #: An estimator's booster calls this with its model after each change.
    _on_change: Callable[[Model], None] | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        parameters: Mapping[str, Any],
        on_change: Callable[[Model], None] | None = None,
    ) -> Self:
        """A booster over one of bocage's models."""
        booster = cls.__new__(cls)
        booster.__setstate__({"model_": model, "parameters": dict(parameters)})
        booster._on_change = on_change
        return booster

    @property
    def model_(self) -> Model:
        """The rounds so far, as bocage's own functions take them."""
        return self.learner.model

    def as_imported(self) -> Imported:
        """Give what `bocage.convert` makes an estimator of."""
        family = self.learner.family
        parameters = {
            family.main_name(name): item for name, item in self.learner.parameters.items()
        }
        named = parameters.keys() & family.defaults.keys() - {
            "n_estimators",
            "early_stopping_rounds",
        }
        if parameters.get("objective") in ("none", "custom"):
            named.remove("objective")
        return Imported(self.model_, self.prefix, {name: parameters[name] for name in named})

    def adopt(self, model: Model) -> None:
        """Put `model` in the place of the rounds so far."""
        self.learner.model = model
        self._report_change()

    def _report_change(self) -> None:
        if self._on_change:
            self._on_change(self.model_)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: item for name, item in vars(self).items() if not name.startswith("_")}
        learner = state.pop("learner")
        model = self.model_ if learner.has_model else None
        return {**state, "model_": model, "parameters": dict(learner.parameters)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "model_" not in state:
            raise ValueError(
                "This pickle holds a model of the real library. Load it without bocage.patch, and "
                "write it out with save_model; bocage reads that file."
            )
        state = dict(state)
        parameters = state.pop("parameters", None) or {"n_jobs": state.pop("n_jobs", None)}
        self.learner = self.learner_class(parameters, state.pop("model_"))
        vars(self).update(state)


def known_parameters(
    family: Family, parameters: Mapping[str, Any], of_estimators: Collection[str]
) -> dict[str, Any]:
    """Like the peers, warn of other names and go on: scripts hand `train` all kinds of keys."""
    known = family.own_values(parameters)
    for name in [name for name in parameters if name not in known]:
        spellings = [*family.defaults, *family.other_names]
        warnings.warn(
            f"{unknown_parameter('a Booster', name, spellings)} It is not used.", stacklevel=2
        )
    for name in [name for name in known if name in of_estimators]:
        if known.pop(name) is not None:
            warnings.warn(
                f"{name}: no effect, since it is a parameter of the estimators.", stacklevel=2
            )
    return {name: value for name, value in known.items() if value is not None}
