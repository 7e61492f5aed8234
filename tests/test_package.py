"""The public names: what importing them loads, and that each is typed and documented."""

import ast
import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

import bocage
from bocage import callbacks
from bocage.support.extras import require

ROOT = Path(__file__).resolve().parents[1]
OPTIONAL = {
    *("dask", "distributed", "lightgbm", "matplotlib", "mpi4py", "onnx", "pandas", "polars"),
    *("pyarrow", "shap", "xgboost"),
}
PUBLIC = [
    *bocage.__all__,
    *(f"callbacks.{name}" for name in callbacks.__all__ if name not in bocage.__all__),
    "distributed.fit",
    "distributed.predict",
]


def python(program):
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


def test_importing_the_package_loads_no_other_package():
    program = "import sys; before = {*sys.modules}; import bocage; print(*{*sys.modules} - before)"
    assert {name.split(".")[0] for name in python(program)} - sys.stdlib_module_names == {"bocage"}


def test_every_name_imports_and_a_model_fits_without_any_optional_dependency():
    program = f"""
import sys

class Uninstalled:
    def find_spec(name, path, target=None):
        if name in {OPTIONAL}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Uninstalled)
from bocage import *
import bocage.distributed

model = XGBRegressor(n_estimators=200, reg_lambda=0).fit([[0], [1]], [3, 5])
print(*model.predict([[0], [1]]).round(3))
"""
    assert python(program) == ["3.0", "5.0"]


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(ImportError, match=r"pip install .*\[plot\]"):
        require("no_such_module", extra="plot")


def test_type_checkers_see_the_same_names():
    tree = ast.parse(Path(bocage.__file__).read_text())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level)
    assert {alias.name for node in imports for alias in node.names} == {*dir(bocage)} - {
        "__version__"
    }


@pytest.mark.parametrize("name", ["train", "DMatrix", "Booster"])
def test_the_native_interface_of_the_peers_says_what_to_write(name):
    with pytest.raises(NotImplementedError, match=rf"(?s){name}.*import bocage\.xgboost"):
        getattr(bocage, name)({"objective": "binary"}, None)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(bocage, "LGBMClassifer")


def test_build_info_reports_a_capped_instruction_set(monkeypatch):
    monkeypatch.setenv("BOCAGE_ISA", "baseline")
    program = "import bocage; print(*map(bocage.build_info().get, ['isa', 'version']))"
    assert python(program) == ["baseline", bocage.__version__]


def documentation_faults(label, thing):
    text = inspect.getdoc(thing)
    if not text:
        return [f"{label} has no docstring"]
    if not callable(thing):
        return []
    # A numpydoc entry is a line "name : type" or "first, second : type", or a bare name.
    entries = re.findall(r"^([*\w, ]+?)(?: :.*)?$", text, re.MULTILINE)
    described = {name.strip(" *") for entry in entries for name in entry.split(",")}
    missing = set(inspect.signature(thing).parameters) - described - {"self"}
    return [f"{label} does not describe {name}" for name in sorted(missing)]


def own_members(cls):
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        member = getattr(cls, name)
        written = inspect.isfunction(member) or inspect.ismethod(member) or type(member) is property
        # scikit-learn plants its set_*_request methods in each subclass.
        planted = re.fullmatch(r"set_\w+_request", name)
        if written and not planted and name[0] != "_" and owner.__module__.startswith("bocage"):
            yield name, member


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_documents_itself_and_every_parameter(name):
    thing = attrgetter(name)(bocage)
    faults = documentation_faults(name, thing)
    if inspect.isclass(thing):
        for member_name, member in own_members(thing):
            faults += documentation_faults(f"{name}.{member_name}", member)
    assert not faults, "\n".join(faults)


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert {name.split(".")[-1] for name in PUBLIC} - set(listed) == set()
