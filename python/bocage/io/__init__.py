"""Models in and out: bocage's own file, and other libraries' formats."""

from bocage.io.conversion import convert, read_model
from bocage.io.exporting import export

__all__ = ["convert", "export", "read_model"]
