"""Names that a package imports only when they are first used."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from bocage.support.affinity import affinity_restored


def lazy_names(
    namespace: dict[str, Any],
    names_by_module: Mapping[str, Sequence[str]],
    submodules: Mapping[str, str],
    lacking: Mapping[str, str],
) -> Callable[[str], Any]:
    """The `__getattr__` of the package with `namespace`. `lacking` gives advice on other names."""
    package = namespace["__name__"]
    module_of = {name: module for module, names in names_by_module.items() for name in names}

    @affinity_restored()  # a first name may load scikit-learn's OpenMP runtime
    def find(name: str) -> Any:
        if name in submodules:
            value = import_module(f"{package}.{submodules[name]}")
        elif name in module_of:
            value = getattr(import_module(f"{package}.{module_of[name]}"), name)
        else:
            advice = lacking.get(name, "")
            raise AttributeError(
                f"module {package!r} has no attribute {name!r}. {advice}".strip(". ")
            )
        namespace[name] = value
        return value

    return find
