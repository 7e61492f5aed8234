"""A family of boosters: its parameters, their defaults, and the way from them to Settings."""

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from bocage.support.aliases import conflict, same
from bocage.support.ranges import OneOf, Range
from bocage.training.boosting.settings import Settings, as_list, check_setting, is_default

_TEXT_FLAGS = {"true": True, "+": True, "false": False, "-": False}
_READ_THEIR_OWN_TEXT = ("categorical_feature", "monotone_constraints", "interaction_constraints")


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
class Family:
    """All that tells one family from another."""

    fixed: Mapping[str, Any]  # settings that hold unless a parameter gives them
    parameters: Mapping[str, Rule]  # applied in this order
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names, to the main one
    inert: frozenset[str] = frozenset()  # steer only the peer's internals
    refused: Mapping[str, Refused] = field(default_factory=dict)
    takes_none: frozenset[str] = frozenset()  # parameters to which None means something else
    reads_text: bool = False  # whether a flag or a number may be written as text
    #: What the table cannot say, from the settings so far and every parameter's value.
    adjust: Callable[[Settings, Mapping[str, Any]], Settings] = lambda settings, values: settings
    #: The parameter for each entry of `Model.loss`, to go on training an imported model.
    loss_parameters: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def with_defaults_of(self, constructor: Callable[..., None]) -> Self:
        """The family whose parameters and defaults are the keywords of `constructor`."""
        parameters = inspect.signature(constructor).parameters.values()
        keywords = (each for each in parameters if each.default is not each.empty)
        return replace(self, defaults={each.name: each.default for each in keywords})

    @functools.cached_property
    def other_names(self) -> frozenset[str]:
        """The keywords that are known, but are not in the signature."""
        return self.inert.union(self.aliases, self.refused, self.parameters).difference(
            self.defaults
        )

    def main_name(self, name: str) -> str:
        return self.aliases.get(name, name)

    def value_of(self, parameter: str, values: Mapping[str, Any]) -> Any:
        """What `values` give for `parameter` under any of its names, or else its default."""
        given = {name: item for name, item in values.items() if self.main_name(name) == parameter}
        _, value = self._chosen(given).get(parameter, (parameter, self.defaults.get(parameter)))
        return value

    def own_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are this family's parameters, under any name."""
        defaults, others = self.defaults, self.other_names
        return {name: item for name, item in values.items() if name in defaults or name in others}

    def parameters_for(self, loss: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters with which to go on training an imported model on its `loss`."""
        if loss.get("name") in (None, "custom"):
            return {}
        return {
            self.loss_parameters[key]: item[0]
            if isinstance(item, list) and len(item) == 1
            else item
            for key, item in loss.items()
            if key in self.loss_parameters
        }

    def _chosen(self, values: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
        """The parameters that the user set, by main name: the name they used, and the value.

        None means the default, as it does to the peers.
        """
        chosen: dict[str, tuple[str, Any]] = {}
        defaults = self.defaults
        for name, value in self.own_values(values).items():
            main = self.main_name(name)
            if self.reads_text and isinstance(value, str) and main not in _READ_THEIR_OWN_TEXT:
                value = _from_text(value)
            _warn_if_gpu(name, value)
            if main in self.refused:
                self.refused[main].check(name, value)
            elif main in self.inert or (name in defaults and same(value, defaults[name])):
                continue
            elif value is not None or name in self.takes_none:
                other_name, other = chosen.setdefault(main, (name, value))
                if not same(value, other):
                    raise conflict(other_name, other, name, value)
        return chosen

    def settings(self, values: Mapping[str, Any], callbacks: Any = None) -> Settings:
        """Check and translate the parameters among `values`. The rest take their defaults."""
        chosen, defaults = self._chosen(values), self.defaults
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
                if parameter not in defaults:  # its default is that of its settings
                    touched.update(key for key in given if not is_default(key, given[key]))
                elif not same(value, defaults[parameter]):
                    touched.update(given)
            settings.update(given)
            names.update(dict.fromkeys(given, name))
        settings["callbacks"] = as_list(settings.get("callbacks")) + as_list(callbacks)
        translated = Settings(**settings, names=names, chosen=frozenset(touched))
        return self.adjust(translated, {**defaults, **values})


def _from_text(text: str) -> Any:
    """The flag, number or numbers that `text` spells, as the peers' engines read their options."""
    if text.lower() in _TEXT_FLAGS:
        return _TEXT_FLAGS[text.lower()]
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            numbers = [kind(part) for part in text.split(",")]
            return numbers if len(numbers) > 1 else numbers[0]
    return text


def _warn_if_gpu(name: str, value: Any) -> None:
    chooses_device = name in ("device", "device_type", "tree_method", "predictor")
    if chooses_device and str(value).lower().startswith(("cuda", "gpu", "sycl")):
        warnings.warn(f"{name}={value!r}: no effect, since bocage runs on the CPU.", stacklevel=2)
