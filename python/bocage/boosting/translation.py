"""From one family's parameters to Settings."""

import functools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bocage.boosting.settings import Settings, as_list, check_setting
from bocage.ranges import OneOf, Range

_TEXT_FLAGS = {"true": True, "false": False}


@dataclass(frozen=True)
class Convert:
    """A parameter that gives one setting, after a change of units or of meaning."""

    setting: str
    allowed: Range
    convert: Callable[[Any], Any] = lambda value: value

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        return {self.setting: self.convert(self.allowed.check(name, value))}


@dataclass(frozen=True)
class Choice:
    """A parameter each of whose values stands for some settings."""

    options: Mapping[Any, Mapping[str, Any]]

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        return dict(self.options[OneOf(*self.options).check(name, value)])


@dataclass(frozen=True)
class Refused:
    """A parameter of the peer's that we lack. Values that ask for nothing are let through."""

    way_out: str = "Leave it out."
    harmless: tuple[Any, ...] = ()

    def check(self, name: str, value: Any) -> None:
        if value is not None and not any(same(value, other) for other in self.harmless):
            raise ValueError(f"{name}={value!r} is not supported. {self.way_out}")


# A setting's name; or a function from a parameter's name and value to settings.
Rule = str | Callable[[str, Any], dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Translation:
    """All that tells one family from another."""

    fixed: Mapping[str, Any]  # settings that hold unless a parameter gives them
    parameters: Mapping[str, Rule]  # applied in this order
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names, to the signature's
    inert: frozenset[str] = frozenset()  # steer only the peer's internals
    refused: Mapping[str, Refused] = field(default_factory=dict)
    takes_none: frozenset[str] = frozenset()  # parameters to which None means something else
    flags_as_text: bool = False  # whether "true" and "false" may stand for True and False
    fit_aliases: Mapping[str, str] = field(default_factory=dict)  # to the fields of FitArguments

    @functools.cached_property
    def other_names(self) -> frozenset[str]:
        """The keywords that are known, but are not in the signature."""
        return self.inert.union(self.aliases, self.refused)

    def chosen(
        self, values: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> dict[str, tuple[str, Any]]:
        """The parameters that the user set, by main name: the name they used, and the value.

        None means the default, as it does to the peers.
        """
        chosen: dict[str, tuple[str, Any]] = {}
        for name, value in values.items():
            if self.flags_as_text and isinstance(value, str):
                value = _TEXT_FLAGS.get(value.lower(), value)
            _warn_if_gpu(name, value)
            if name in self.refused:
                self.refused[name].check(name, value)
            elif name in self.inert or (name in defaults and same(value, defaults[name])):
                continue
            elif value is not None or name in self.takes_none:
                other_name, other = chosen.setdefault(self.aliases.get(name, name), (name, value))
                if not same(value, other):
                    raise conflict(other_name, other, name, value)
        return chosen

    def settings(
        self, chosen: Mapping[str, tuple[str, Any]], defaults: Mapping[str, Any], callbacks: Any
    ) -> Settings:
        """Check and translate the `chosen` parameters; the rest take their `defaults`."""
        settings = dict(self.fixed)
        names: dict[str, str] = {}
        touched: set[str] = set()
        for parameter, rule in self.parameters.items():
            name, value = chosen.get(parameter) or (parameter, defaults.get(parameter))
            if value is None and parameter not in self.takes_none:
                if isinstance(rule, str):
                    names.setdefault(rule, name)
                continue
            given = {rule: value} if isinstance(rule, str) else rule(name, value)
            if parameter in chosen:
                given = {key: check_setting(key, item, name) for key, item in given.items()}
                if not same(value, defaults.get(parameter)):
                    touched.update(given)
            settings.update(given)
            names.update(dict.fromkeys(given, name))
        settings["callbacks"] = as_list(settings.get("callbacks")) + as_list(callbacks)
        return Settings(**settings, names=names, chosen=frozenset(touched))


def _warn_if_gpu(name: str, value: Any) -> None:
    chooses_device = name in ("device", "device_type", "tree_method", "predictor")
    if chooses_device and str(value).lower().startswith(("cuda", "gpu", "sycl")):
        warnings.warn(f"{name}={value!r}: no effect, since bocage runs on the CPU.", stacklevel=2)


def same(first: Any, second: Any) -> bool:
    """Whether two parameter values, of any types, ask for the same thing."""
    if first is second:
        return True
    if isinstance(first, str | int | float) and isinstance(second, str | int | float):
        return first == second or (first != first and second != second)
    if first is None or second is None:
        return False
    return np.array_equal(np.asarray(first, dtype=object), np.asarray(second, dtype=object))


def conflict(first_name: str, first: Any, second_name: str, second: Any) -> ValueError:
    return ValueError(
        f"{first_name}={first!r} and {second_name}={second!r} are two names for one setting. "
        "Give only one of them."
    )


def either(**arguments: Any) -> Any:
    """The value of an argument that has several names, of which at most one may be used."""
    given = {name: value for name, value in arguments.items() if value is not None}
    first = next(iter(given.values()), None)
    if not all(same(first, value) for value in given.values()):
        raise ValueError(f"{' and '.join(given)} are names for one argument. Give only one.")
    return first
