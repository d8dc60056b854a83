"""The architecture of docs/architecture.md, held against the includes and imports."""

import graphlib
import re

import pytest

from helpers import ROOT

SOURCES, PUBLIC = ROOT / "cpp" / "src", ROOT / "cpp" / "include"
LAYERS = [
    "core",
    "image",
    "correlation linalg archive",
    "fields pulse",
    "filters features eigenfaces quadratic",
    "detector classifier",
]
LAYER_OF = {part: height for height, parts in enumerate(LAYERS) for part in parts.split()}
# The part that implements a public header, where that is not the header's name.
PART_OF_HEADER = {
    "image": "core",
    "rejection": "core",
    "runtime": "core",
    "peaks": "correlation",
    "registration": "correlation",
    "models": "archive",
    "qcf": "quadratic",
    "evaluation": "detector",
    "windows": "detector",
}


def includes_in(folder):
    """What each file includes, under the name by which it is included itself."""
    return {
        path.relative_to(folder).as_posix(): re.findall(
            r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE
        )
        for path in folder.rglob("*.[ch]pp")
    }


INCLUDES = includes_in(SOURCES) | includes_in(PUBLIC)


def part_of(name):
    folder, _, file = name.removesuffix(".hpp").partition("/")
    return PART_OF_HEADER.get(file, file) if folder == "corrfilt" else folder


def test_a_part_includes_only_parts_below_it():
    assert {path.name for path in SOURCES.iterdir()} == set(LAYER_OF)
    wrong = [
        (name, header)
        for name, headers in INCLUDES.items()
        for header in headers
        if header in INCLUDES
        and name != "corrfilt/corrfilt.hpp"
        and part_of(header) != part_of(name)
        and LAYER_OF[part_of(header)] >= LAYER_OF[part_of(name)]
    ]
    assert wrong == []


def test_no_header_comes_back_to_itself():
    assert set(INCLUDES) <= set(graphlib.TopologicalSorter(INCLUDES).static_order())


def test_public_headers_need_only_the_standard_library():
    public = includes_in(PUBLIC)
    for name, headers in public.items():
        assert [x for x in headers if x not in public and not re.fullmatch("[a-z_]+", x)] == []
        assert not re.search("pragma omp|_OPENMP", (PUBLIC / name).read_text())
    assert set(public["corrfilt/corrfilt.hpp"]) == set(public) - {"corrfilt/corrfilt.hpp"}


@pytest.mark.parametrize(
    ("library", "home"),
    [
        ("fftw3.h", {"core/fft.cpp"}),
        ("omp.h", {"core/threads.cpp"}),
        ("nlohmann/", {"archive/container.hpp"}),
        ("pybind11/", set()),
        ("Python.h", set()),
    ],
)
def test_one_file_sees_each_library(library, home):
    assert {
        name for name, all in INCLUDES.items() if any(x.startswith(library) for x in all)
    } == home


def test_nothing_but_the_validation_rests_on_the_reference():
    package = ROOT / "python" / "corrfilt"
    users = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"from \.+reference|(corrfilt|cf)\.reference\.", path.read_text())
    }
    assert users <= {"_validation.py"}
