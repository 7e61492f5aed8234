"""Write the type stub from the built extension; with --check, fail if the stored one differs."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STUB = Path(__file__).resolve().parents[1] / "python/bocage/_core.pyi"
HEADER = "# Generated from cpp/bindings by `make stub`.\n"
CORRECTIONS = {
    # The values of constants such as COMPILER belong to one build.
    r"(?m)^([A-Z_]+: \w+) = .*$": r"\1",
    # A pointer takes None and a vector takes an array, though pybind11 says neither.
    r": ([A-Z]\w*) = None": r": \1 | None = None",
    r"collections\.abc\.Sequence\[": "collections.abc.Collection[",
}


def generate() -> str:
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pybind11_stubgen", "bocage._core", "--exit-code"]
        options = ["--output-dir", folder, "--enum-class-locations", ".*:bocage._core"]
        subprocess.run(command + options, check=True)
        stub = Path(folder, "bocage/_core.pyi").read_text()
    for pattern, replacement in CORRECTIONS.items():
        stub = re.sub(pattern, replacement, stub)
    return HEADER + stub


if __name__ == "__main__":
    stub = generate()
    if "--check" not in sys.argv:
        STUB.write_text(stub)
    elif STUB.read_text() != stub:
        sys.exit(f"{STUB} is out of date. Run `make stub`.")
