"""Thresholds between our float64 comparisons and formats that compare in float32."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def rounded(values: ArrayLike) -> NDArray[np.float32]:
    """The nearest float32 values, which are infinite past its range."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float32)


def next_toward(values: NDArray[np.float32], direction: float) -> NDArray[np.float32]:
    """The neighbouring float32 values."""
    with np.errstate(over="ignore"):
        return np.asarray(np.nextafter(values, np.float32(direction)))


def rounded_down(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """The largest float32 values that are not above `values`."""
    nearest = rounded(values)
    return np.where(nearest > values, next_toward(nearest, -np.inf), nearest)


def last_rounding_to(bounds: NDArray[np.float32]) -> NDArray[np.float64]:
    """Thresholds t for which `x <= t` means exactly `float32(x) <= bound`."""
    # Rounding treats an infinity as the power of two after the largest float32.
    neighbours = np.array([bounds, next_toward(bounds, np.inf)], dtype=np.float64)
    halfway = np.where(bounds == np.inf, np.inf, neighbours.clip(-(2.0**128), 2.0**128).mean(0))
    return np.where(rounded(halfway) <= bounds, halfway, np.nextafter(halfway, -np.inf))


def last_rounding_below(bounds: NDArray[np.float32]) -> NDArray[np.float64]:
    """Thresholds t for which `x <= t` means exactly `float32(x) < bound`."""
    return last_rounding_to(next_toward(bounds, -np.inf))
