"""The engine's folders form layers, and its includes point down."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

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
