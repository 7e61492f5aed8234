"""Docstrings are put together from shared parts at import, so the reference reads them then."""

import inspect
from contextlib import suppress
from typing import Any

import griffe


class LiveDocstrings(griffe.Extension):
    def on_object(self, *, obj: griffe.Object, loader: griffe.GriffeLoader, **context: Any) -> None:
        if not (obj.is_class or obj.is_function):
            return
        with suppress(ImportError):  # a declaration that only type checkers see
            if text := inspect.getdoc(griffe.dynamic_import(obj.path)):
                obj.docstring = griffe.Docstring(
                    text,
                    parent=obj,
                    parser=loader.docstring_parser,
                    parser_options=loader.docstring_options,
                )
