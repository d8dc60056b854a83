"""Filter design against NumPy, and the costs of training and of a first scan."""

import statistics
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np

import corrfilt as cf
from inputs import Table, faces, scene
from processes import extra_megabytes, run_python
from timing import milliseconds, race, versus

# OpenBLAS's idle threads spin for about this long.
BLAS_SETTLING_SECONDS = 0.15


def numpy_mace(images: np.ndarray) -> np.ndarray:
    count, rows, columns = images.shape
    spectra = np.fft.rfft2(images)
    pairs = spectra.view(np.float64).reshape(count, -1, 2)
    power = np.einsum("nbk,nbk->b", pairs, pairs).reshape(spectra.shape[1:])
    shares = np.full(spectra.shape[2], 2 / (rows * columns))
    shares[[0, -1]] /= 2
    factors = np.sqrt(shares / power)
    spectra *= factors
    vectors = pairs.reshape(count, -1)
    weights = np.linalg.solve(vectors @ vectors.T, np.ones(count))
    return np.fft.irfft2((weights @ vectors).view(complex).reshape(power.shape) * factors / shares)


def mace(_: Namespace) -> Table:
    def cell(count: int, side: int) -> str:
        images = np.random.default_rng(0).random((count, side, side))
        np.testing.assert_allclose(cf.filters.mace(images).kernel, numpy_mace(images), atol=1e-10)
        contenders = {
            "corrfilt": lambda: cf.filters.mace(images),
            "NumPy": lambda: numpy_mace(images),
        }
        return versus(contenders, settle=BLAS_SETTLING_SECONDS)

    sides = (32, 64, 128)
    yield ["images", *(f"{side} x {side}" for side in sides)]
    for count in (12, 60, 300):
        yield [str(count), *(cell(count, side) for side in sides)]


def training(_: Namespace) -> Table:
    yield [
        "examples",
        "first `fit` in a process, ms",
        "in OpenCV calls",
        "first `detect` less the second, ms",
    ]
    image, template = scene(1080, 1920), faces(64, 1)[0]
    for sides in [(12,), (16,), (32,), (64,), (128,), (40, 44, 50, 56, 64)]:
        code = f"""
            import sys; sys.path.append({str(Path(__file__).parent)!r})
            from inputs import faces, scene
            from timing import seconds
            from corrfilt import Detector
            examples = [faces(side)[i] for i, side in enumerate(({sides} * 5)[:5])]
            image, detector = scene(1080, 1920), Detector()
            fit = seconds(lambda: detector.fit(examples))
            first, second = (seconds(lambda: detector.detect(image)) for _ in range(2))
            print(fit, first - second)
        """
        fits, extras = zip(*(map(float, run_python(code).split()) for _ in range(5)), strict=True)
        peer = race({"OpenCV": lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)})
        fit = statistics.median(fits)
        yield [
            f"5 of {', '.join(map(str, sides))} pixels",
            milliseconds(fit),
            f"{fit / peer['OpenCV']:.1f}",
            milliseconds(statistics.median(extras)),
        ]

    setup = (
        "scene = rng.integers(0, 256, (10000, 10000), np.uint8); "
        "detector = cf.Detector(features='{}').fit([scene[:40, :100]])"
    )
    for features in ("gradients", "intensity"):
        used = extra_megabytes(setup.format(features), "detector.detect(scene)")
        yield [f"memory of `detect` on 10,000 x 10,000, {features}", f"{used:.0f} MB", "", ""]
