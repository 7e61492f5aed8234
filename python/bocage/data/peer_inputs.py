"""How LightGBM and XGBoost read numbers, for the models that are converted from them."""

from typing import Any

import numpy as np

#: A code that is not missing, and that no split lists.
UNLISTED_CODE = 2.0**31


def as_peer_reads_array(X: Any, peer: str | None) -> Any:
    """LightGBM rounds a dense array of integers to float32, in training too."""
    is_rounded = peer == "lightgbm" and type(X) is np.ndarray and X.dtype.kind in "iu"
    return X.astype(np.float32) if is_rounded else X


def as_peer_reads_codes(codes: np.ndarray, peer: str | None) -> np.ndarray:
    """A negative code is missing to the engine, but not to XGBoost. LightGBM reads -0.5 as 0."""
    if peer == "xgboost":
        return np.where(codes < 0, UNLISTED_CODE, codes)
    return np.trunc(codes, dtype=np.float64) if peer == "lightgbm" else codes
