"""The folders of the engine and of the package form layers, and their imports point down."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import bocage

SOURCE = Path(__file__).resolve().parents[1] / "cpp/src"
#: A folder may include those on earlier lines. So `grow` includes neither split finder.
LAYERS = [
    {"base"},
    {"comm", "encode", "model"},
    {"data", "stats"},
    {"objective", "sample", "split"},
    {"metric", "predict"},
    {"exact", "explain", "grow", "hist"},
    {"forest", "train"},
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
TEXTS = {
    path.relative_to(SOURCE).as_posix(): path.read_text(encoding="utf-8")
    for path in SOURCE.rglob("*.*")
}
INCLUDES = {file: re.findall(r'(?m)^#include "(.+)"', text) for file, text in TEXTS.items()}


def folder_of(file):
    return file.split("/")[0]


def test_includes_point_to_lower_layers():
    upward = [
        f"{file} includes {header}"
        for file, headers in INCLUDES.items()
        for header in headers
        if folder_of(header) != folder_of(file)
        and HEIGHT[folder_of(header)] >= HEIGHT[folder_of(file)]
    ]
    assert upward == []


def test_no_header_includes_itself_through_others():
    assert set(TopologicalSorter(INCLUDES).static_order()) == set(TEXTS)


@pytest.mark.parametrize(
    ("pattern", "files"),
    [(r"<(pybind11/|Python\.h)", []), (r"<omp\.h>|pragma omp", ["base/cores.cpp"])],
)
def test_python_and_openmp_stay_at_their_seams(pattern, files):
    assert [file for file, text in TEXTS.items() if re.search(pattern, text)] == files


PACKAGE = Path(bocage.__file__).parent
#: As above. The package's root comes first, since it imports its names only when they are used.
PYTHON_LAYERS = [
    {"", "_core", "support"},
    {"callbacks", "data"},
    {"model"},
    {"io"},
    {"training"},
    {"auto", "native"},
    {"estimators"},
    {"cross_validation", "distributed", "ensemble", "plotting"},
    {"lightgbm", "xgboost"},
    {"patching"},
]
PYTHON_HEIGHT = {part: height for height, layer in enumerate(PYTHON_LAYERS) for part in layer}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text(encoding="utf-8"))
    )
    for path in PACKAGE.rglob("*.py")
}


def imported_names(tree):
    """The full name of everything of ours that is imported under `tree`."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and not node.level:
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name for name in names if name.split(".")[0] == "bocage"]


def module_of(name):
    return name if name in MODULES or name == "bocage._core" else name.rpartition(".")[0]


IMPORTS = {module: set(map(module_of, imported_names(tree))) for module, tree in MODULES.items()}


def test_python_imports_point_to_lower_layers():
    def part(module):
        return [*module.split("."), ""][1]

    upward = [
        f"{module} imports {other}"
        for module, others in IMPORTS.items()
        for other in others
        if part(other) != part(module)
        and PYTHON_HEIGHT[part(other)] >= max(PYTHON_HEIGHT[part(module)], 1)
    ]
    assert upward == []


def test_no_module_imports_itself_through_others():
    assert set(TopologicalSorter(IMPORTS).static_order()) == {*MODULES, "bocage._core"}


def test_nothing_of_ours_is_imported_inside_a_function():
    functions = {
        f"{module}.{node.name}": imported_names(node)
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
    }
    assert {name: found for name, found in functions.items() if found} == {}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_core"


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield getattr(node, "id", None) or getattr(node, "attr", "")


def used_names(tree):
    """What is imported, read from another object than `self`, or named in text."""
    yield from (name.rpartition(".")[2] for name in imported_names(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in OWN_OBJECTS:
            yield node.attr
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr"):
            yield str(getattr(node.args[1], "value", ""))


OWN_OBJECTS = ("self", "cls", "super()")
#: `convert` reads these on its models, and shap reads them on ours.
SCIKIT_LEARNS = {"_baseline_prediction", "_predictors"}


def test_no_module_uses_the_private_names_of_another():
    private = {
        module: set(filter(is_private, defined_names(tree))) for module, tree in MODULES.items()
    }
    ours = set().union(*private.values()) - SCIKIT_LEARNS
    foreign = {
        module: ours.intersection(used_names(tree)) - private[module]
        for module, tree in MODULES.items()
    }
    assert {module: names for module, names in foreign.items() if names} == {}


def test_few_modules_lie_at_the_top():
    assert len(list(PACKAGE.glob("*.py"))) <= 5


def test_few_of_our_classes_stand_behind_an_estimator():
    classes = [getattr(bocage, name) for name in bocage.__all__]
    behind = {
        cls.__name__: [base for base in cls.__mro__ if base.__module__.startswith("bocage")]
        for cls in classes
        if hasattr(cls, "fit")
    }
    for task in ("Classifier", "Regressor"):  # as in XGBoost, its forests subclass its boosters
        assert behind.pop(f"XGBRF{task}")[1:] == behind[f"XGB{task}"]
    assert len(behind) == 19
    assert {name: bases for name, bases in behind.items() if len(bases) > 5} == {}
