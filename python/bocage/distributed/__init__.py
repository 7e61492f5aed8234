"""Fit and predict on Dask arrays and frames. Under mpiexec, pass ``comm`` to ``fit`` instead."""

from bocage.distributed.fitting import fit
from bocage.distributed.predicting import predict

__all__ = ["fit", "predict"]
