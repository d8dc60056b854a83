"""Installs corrfilt in new environments outside the checkout, and runs the main job in each.

They get a repaired wheel, the source archive, and the last commit by its git URL. The wheel is
built as on a machine without FFTW and nlohmann/json, from Debian's copies of the pinned releases.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Debian's package, its name for the release, and ours.
RELEASES = [
    ("libfftw3-dev", "fftw3_3.3.10.orig.tar.gz", "fftw-3.3.10.tar.gz"),
    ("nlohmann-json3-dev", "nlohmann-json3_3.11.3.orig.tar.gz", "json-3.11.3.tar.gz"),
]
MAIN_JOB = """
import subprocess, sys
from pathlib import Path
import numpy as np, corrfilt as cf
from PIL import Image

assert Path(cf.__file__).is_relative_to(sys.prefix)
scene = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
Image.fromarray(scene).save("scene.png")
Image.fromarray(scene[100:140, 200:250]).save("example.png")
for line in ("train example.png -o model", "detect model scene.png -o found.csv", "validate"):
    subprocess.run([Path(sys.prefix, "bin/corrfilt"), *line.split()], check=True)
np.testing.assert_allclose(cf.read_boxes("found.csv").boxes, [(200, 100, 50, 40)], atol=0.1)
"""


def run(*command: object, folder: Path = ROOT) -> str:
    result = subprocess.run(
        list(map(str, command)), cwd=folder, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def fetch_releases(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for package, debian_name, name in RELEASES:
        if not (folder / name).exists():
            address = run("apt-get", "download", "--print-uris", package).split("'")[1]
            beside = f"{address.rpartition('/')[0]}/{debian_name}"
            run("/usr/lib/apt/apt-helper", "download-file", beside, folder / name)


def check_contents(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = {Path(name).name for name in archive.namelist()}
        archive.extractall(folder)
    wanted = {"py.typed", "_core.pyi", "LICENSE", *(f.name for f in (ROOT / "licenses").iterdir())}
    if missing := wanted - names:
        sys.exit(f"{wheel.name} lacks {', '.join(sorted(missing))}")
    [extension] = folder.glob("corrfilt/_core*.so")
    if "fftw" in run("ldd", extension) + run("nm", "--dynamic", extension):
        sys.exit(f"{wheel.name} needs or exports FFTW")


def check_install(requirement: object, settings: list[str], folder: Path) -> None:
    run(sys.executable, "-m", "venv", folder / "venv")
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-compile", *settings, requirement, folder=folder)
    run(python, "-c", MAIN_JOB, folder=folder)
    print(f"The main job runs from the {folder.name}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--werror", default="OFF")
    # The same flags and relative paths as `make install` has let a compiler cache serve them all.
    settings = [
        "-Cbuild-dir=build/python",
        f"-Ccmake.define.CORRFILT_WERROR={parser.parse_args().werror}",
    ]
    archives = ROOT / "build/archives"
    fetch_releases(archives)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        os.environ |= {"TMPDIR": name, "CCACHE_BASEDIR": name, "CORRFILT_ARCHIVES": str(archives)}
        hidden = [
            f"-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_{library}=ON"
            for library in ("FFTW", "nlohmann_json")
        ]
        run(sys.executable, "-m", "build", "--outdir", work / "built", *settings, *hidden)
        [source], [plain] = (work.glob(f"built/*.{kind}") for kind in ("tar.gz", "whl"))
        run("auditwheel", "repair", "--wheel-dir", work / "repaired", plain)
        [wheel] = work.glob("repaired/*.whl")
        check_contents(wheel, work / "unpacked")
        (ROOT / "dist").mkdir(exist_ok=True)
        for file in (wheel, source):
            (ROOT / "dist" / file.name).write_bytes(file.read_bytes())

        commit = run("git", "rev-parse", "HEAD").strip()
        url = f"git+{ROOT.as_uri()}@{commit}"
        # The cache has every object by now, and pip's own work takes only one core.
        with ThreadPoolExecutor() as pool:
            checks = [
                pool.submit(check_install, wheel, [], work / "wheel"),
                pool.submit(check_install, source, settings, work / "source archive"),
                pool.submit(check_install, url, settings, work / "git URL"),
            ]
        for check in checks:
            check.result()


if __name__ == "__main__":
    main()
