"""The manual's examples run as written, its links resolve, and its reference is current."""

import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from matplotlib import pyplot

import corrfilt as cf
from cpp_library import install_library
from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOT_RUN = {"shell", "text"}


def pages(chosen=PAGES):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text()) if kind == language]


def languages(page):
    return {language for language, _ in BLOCK.findall(page.read_text())}


def write_cpp_project(page, folder):
    program, *additions = blocks(page, "cpp")
    (folder / "main.cpp").write_text(program.removesuffix("}\n") + "".join(additions) + "}\n")
    (folder / "CMakeLists.txt").write_text("".join(blocks(page, "cmake")))


@pages([page for page in PAGES if languages(page) - NOT_RUN])
def test_examples_run(page, tmp_path, monkeypatch, request):
    if "cpp" in languages(page):
        monkeypatch.setenv("CMAKE_PREFIX_PATH", str(install_library(tmp_path / "prefix")))
        write_cpp_project(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    pyplot.switch_backend("agg")
    request.addfinalizer(lambda: pyplot.close("all"))

    variables = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
        elif language == "sh":
            subprocess.run(["bash", "-eo", "pipefail", "-c", code], check=True)
        elif language == "csv":
            Path("table.csv").write_text(code)
            assert len(cf.read_boxes("table.csv")) == code.count("\n") - 1
        else:
            assert language in {"cpp", "cmake", *NOT_RUN}


@pages()
def test_set_up_commands_name_what_exists(page):
    makefile = (ROOT / "Makefile").read_text()
    commands = "".join(blocks(page, "shell"))
    targets = re.findall(r"(?:^|`)make ([a-z-]+)(?= *[#`A-Z])", page.read_text(), re.MULTILINE)
    assert set(targets) <= set(re.findall(r"^([a-z-]+):", makefile, re.MULTILINE))

    packages = " ".join(re.findall(r"apt-get install (.+)", commands)).split()
    tested = " ".join(re.findall(r"PACKAGES := (.+)", makefile)).split()
    assert set(packages) <= {"make", "cmake", *tested}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = re.findall(r"\w+", " ".join(re.findall(r'"\.\[(.+?)\]"', page.read_text())))
    assert set(extras) <= set(project["optional-dependencies"])


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pages()
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / (name or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    links = re.findall(r"^\|.*\]\((.+?)\)", readme.read_text(), re.MULTILINE)
    assert {ROOT / link for link in links} == set(others)


def test_the_cpp_page_lists_every_header():
    listed = re.findall(r"`(\w+\.hpp)`", (ROOT / "docs/cpp.md").read_text())
    assert set(listed) == {header.name for header in (ROOT / "cpp/include/corrfilt").iterdir()}


@pytest.mark.parametrize("script", ["write_api_page.py", "write_commands_page.py"])
def test_the_reference_is_current(script):
    writer = runpy.run_path(str(ROOT / "scripts" / script))
    written = writer["PAGE"].read_text().splitlines()
    assert written == writer["page"]().splitlines(), "run `make docs`"
