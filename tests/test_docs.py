"""The manual's examples run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from helpers import ROOT
from jobs import COINS, cut, portraits, with_margin

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(compile(blocks(page, "python"), page.name, "exec"), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_shell_examples(page, tmp_path, rng):
    images = {f"examples/{i}.png": cut(data.coins(), with_margin(COINS, 3)[i]) for i in (4, 6, 17)}
    images |= {"scenes/1.png": data.coins(), "background/1.png": data.gravel()}
    for folder in ("classes", "chips"):
        faces = zip(*portraits(rng, classes=3, views=2), strict=True)
        images |= {f"{folder}/{label}/{i}.png": face for i, (face, label) in enumerate(faces)}
    for name, pixels in images.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
    (tmp_path / "truth.csv").write_text("image,x,y,width,height\n1.png,305,16,60,56\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-ec", blocks(page, "sh")], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )
    assert len((tmp_path / "found.csv").read_text().splitlines()) == 1 + len(COINS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
