"""XGBoost's global configuration. It steers only XGBoost's log and its GPU memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_config: dict[str, Any] = {"verbosity": 1, "use_rmm": False, "use_cuda_async_pool": False}


def get_config() -> dict[str, Any]:
    """Give the values that `set_config` keeps."""
    return dict(_config)


def set_config(**new_config: Any) -> None:
    """Keep ``verbosity``, ``use_rmm`` or ``use_cuda_async_pool``, none of which has any effect."""
    for name in new_config.keys() - _config.keys():
        raise ValueError(f"{name} is not supported in the configuration. Give it as a parameter.")
    _config.update(new_config)


@contextmanager
def config_context(**new_config: Any) -> Iterator[None]:
    """Call `set_config` for the length of a ``with`` block."""
    earlier = get_config()
    set_config(**new_config)
    try:
        yield
    finally:
        set_config(**earlier)
