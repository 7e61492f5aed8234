"""What the LightGBM-style and XGBoost-style estimators share beyond training."""

import os
from typing import ClassVar

from bocage.estimators.boosted import Boosted
from bocage.estimators.prediction import Rounds
from bocage.io import export
from bocage.io.conversion import loss_parameters, read_model
from bocage.io.importing import ROUNDS_AFTER_BEST
from bocage.io.notes import refuse_object_labels


class PeerStyle(Boosted):
    """A booster that reads and writes its peer's model files."""

    _family: ClassVar[str]
    _format: ClassVar[str]

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Write the model in the peer's format. `save` writes ours, which keeps everything.

        Parameters
        ----------
        fname : str or path
            The file to write.
        """
        model = self._fitted_model()
        refuse_object_labels(model)
        export(model, fname, self._format)

    def load_model(self, fname: str | os.PathLike[str]) -> None:
        """Replace the fitted model by one in the peer's format, and take over its objective.

        Parameters
        ----------
        fname : str or path
            A file written by `save_model`, or by the peer.
        """
        model = read_model(fname, self._task, loader=self)
        if (model.classes is not None) != (self._task == "classification"):
            kind = "no" if model.classes is None else "a"
            raise ValueError(
                f"{fname} holds {kind} classifier, which does not suit {type(self).__name__}. "
                "bocage.convert(path) chooses the class for you."
            )
        if not callable(vars(self)["objective"]):  # a file names a stand-in for a function
            self.set_params(**loss_parameters(model, self._family))
        self.model_ = model

    def _rounds_within(self, first: int, stop: int | None) -> Rounds:
        """The peers cut a range of rounds to the model, and take a `stop` of 0 to mean all."""
        model = self._fitted_model()
        total = model.ensemble.rounds
        if stop and stop > total and model.attributes.get(ROUNDS_AFTER_BEST):
            raise ValueError(
                f"This model keeps its source's {total} rounds up to the best one, so it cannot "
                f"use {stop}. To keep them all, pass an xgboost.Booster to bocage.convert."
            )
        stop = min(stop, total) if stop and stop > 0 else total
        return min(max(first, 0), stop), stop
