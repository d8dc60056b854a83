"""The installed CMake package, and models passing between C++ and Python."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corrfilt as cf
from cpp_library import install_library
from helpers import ROOT
from jobs import portraits

RINGS = [(120.5, 300), (410, 33.25)]


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpp")
    prefix = install_library(folder / "prefix")
    run("cmake", "-S", ROOT / "cpp/examples", "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)
    return folder


@pytest.fixture
def example(programs):
    return programs / "find_rings"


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


@pytest.mark.parametrize("kind", ["detector", "classifier", "eigenfaces", "pulse", "qcf"])
def test_every_kind_of_model_answers_alike_in_both(kind, programs, rng, tmp_path):
    faces, _ = portraits(rng, classes=2, views=6)
    faces = np.ascontiguousarray(np.array(faces)[:, 8:32, 8:32], np.uint8)
    faces.tofile(tmp_path / "raw")
    labels = np.arange(len(faces)) >= len(faces) / 2
    names = np.where(labels, "second", "first").tolist()
    models = {"classifier": cf.FilterClassifier, "eigenfaces": cf.Eigenfaces, "qcf": cf.QCF}
    model = (models | {"detector": cf.Detector, "pulse": cf.PulseSignature})[kind]()
    model.fit(faces, labels if kind == "qcf" else names).save(tmp_path / "python")

    def answers(model):
        if kind == "detector":
            return [model.score_map(face).max() for face in faces]
        return model.decision_function(faces) if kind == "qcf" else model.classify(faces).scores

    for job, file in (("load", tmp_path / "python"), (kind, tmp_path / "cpp")):
        printed = run(programs / "score_chips", job, file, tmp_path / "raw", 24)
        assert_allclose(np.loadtxt(printed.splitlines()), answers(cf.load(file)), 1e-6, 1e-9)
    assert_allclose(answers(cf.load(tmp_path / "cpp")), answers(model), 1e-5, 1e-8)


def configured_without_libraries(folder, *options):
    """What CMake says on failing."""
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("FFTW", "nlohmann_json")]
    command = ["cmake", "-S", ROOT, "-B", folder, "-DSKBUILD=2", "-DCORRFILT_DOWNLOAD=OFF"]
    result = subprocess.run(
        [*command, *hidden, *options], capture_output=True, text=True, check=False
    )
    assert result.returncode != 0
    return result.stderr


def test_a_missing_library_names_the_command_to_run(tmp_path):
    message = configured_without_libraries(tmp_path, "-DCORRFILT_ARCHIVES=")
    assert "sudo apt-get install libfftw3-dev nlohmann-json3-dev\n" in message


def test_an_archive_with_another_checksum_is_refused_and_kept(tmp_path):
    archive = tmp_path / "fftw-3.3.10.tar.gz"
    archive.write_text("something else")
    message = configured_without_libraries(tmp_path / "build", f"-DCORRFILT_ARCHIVES={tmp_path}")
    assert "but must have 56c93254" in message
    assert archive.exists()
