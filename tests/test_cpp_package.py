"""The installed CMake package, and models passing between C++ and Python."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corrfilt as cf
from helpers import ROOT

RINGS = [(120.5, 300), (410, 33.25)]


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    if "CORRFILT_CPP_BUILD" not in os.environ:
        pytest.skip("`make test` builds the C++ library and sets CORRFILT_CPP_BUILD")
    folder = tmp_path_factory.mktemp("cpp")
    run("cmake", "--install", Path(os.environ["CORRFILT_CPP_BUILD"]), "--prefix", folder / "prefix")
    run("cmake", "-S", ROOT / "cpp/examples", "-B", folder, f"-DCMAKE_PREFIX_PATH={folder}/prefix")
    run("cmake", "--build", folder)
    return folder / "find_rings"


def frame(rng):
    y, x = np.indices((480, 640)) + 0.5
    radii = [np.hypot(x - left - 24, y - top - 24) for left, top in RINGS]
    return (
        60
        + x / 10
        + rng.integers(0, 16, x.shape)
        + sum(100 * np.exp(-(((r - 16) / 3) ** 2)) for r in radii)
    )


def test_a_model_from_cpp_works_in_both(rng, example, tmp_path):
    printed = np.loadtxt(run(example, tmp_path / "model").splitlines())
    assert_allclose(sorted(printed[:, :2].tolist()), RINGS, atol=0.1)
    detector = cf.load(tmp_path / "model")
    assert_allclose(sorted(detector.detect(frame(rng)).boxes[:, :2].tolist()), RINGS, atol=0.1)
    detector.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_a_model_from_python_works_in_cpp(rng, example, tmp_path):
    cf.Detector().fit_scenes([frame(rng)], [[(*RINGS[0], 48, 48)]]).save(tmp_path / "model")
    printed = np.loadtxt(run(example, tmp_path / "model", "--load").splitlines())
    assert_allclose(sorted(printed[:, :2].tolist()), RINGS, atol=0.1)


def test_a_missing_library_names_the_command_to_run(tmp_path):
    hidden = [
        "-DCMAKE_DISABLE_FIND_PACKAGE_FFTW=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON",
    ]
    result = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path, "-DSKBUILD=2", *hidden],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "sudo apt-get install libfftw3-dev nlohmann-json3-dev\n" in result.stderr
