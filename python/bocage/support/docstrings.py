"""Docstrings that share text, such as the description of a parameter."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import TypeVar

Documented = TypeVar("Documented")


def filled_from(sections: Mapping[str, str]) -> Callable[[Documented], Documented]:
    """A decorator that replaces each line ``{name}`` of a docstring by that section."""

    def decorate(thing: Documented) -> Documented:
        thing.__doc__ = thing.__doc__ and _fill(inspect.cleandoc(thing.__doc__), sections)
        return thing

    return decorate


def _fill(text: str, sections: Mapping[str, str]) -> str:
    """A section takes its line's indentation, and may name further sections."""
    lines = []
    for line in text.splitlines():
        name = line.strip().removeprefix("{").removesuffix("}")
        if line.strip() == f"{{{name}}}":
            line = textwrap.indent(_fill(sections[name], sections), line[: line.index("{")])
        lines.append(line)
    return "\n".join(lines)
