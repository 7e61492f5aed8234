"""Write the type stub from the built extension; with --check, fail if the stored one differs."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STUB = Path(__file__).resolve().parents[1] / "python/bocage/_core.pyi"
HEADER = "# Generated from cpp/bindings by `make stub`.\n"


def generate() -> str:
    with TemporaryDirectory() as folder:
        command = ["pybind11_stubgen", "bocage._core", "--exit-code", "--output-dir", folder]
        subprocess.run([sys.executable, "-m", *command], check=True)
        return HEADER + Path(folder, "bocage/_core.pyi").read_text()


if __name__ == "__main__":
    stub = generate()
    if "--check" not in sys.argv:
        STUB.write_text(stub)
    elif STUB.read_text() != stub:
        sys.exit(f"{STUB} is out of date. Run `make stub`.")
