"""Optional dependencies, imported when they are first needed."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say which of bocage's extras installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which could not be imported. "
            f"Install it with: pip install 'bocage[{extra}]'"
        ) from error
