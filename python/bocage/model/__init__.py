"""What a fit learns, and all that can be asked of it. It knows no estimator and no training."""

from bocage.model.model import Model

Model.__module__ = __name__  # the path that pickles name

__all__ = ["Model"]
