"""Filter design against NumPy, and the costs of training and of a first scan."""

import statistics
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np
from sklearn.svm import SVC

import corrfilt as cf
from inputs import Table, faces, scene
from processes import extra_megabytes, run_python
from timing import milliseconds, race, versus

# OpenBLAS's idle threads spin for about this long.
BLAS_SETTLING_SECONDS = 0.15


def numpy_design(name: str, images: np.ndarray) -> np.ndarray:
    """With the default settings, on half spectra and with a real Gram matrix."""
    count, rows, columns = images.shape
    spectra = np.fft.rfft2(images)
    pairs = spectra.view(np.float64).reshape(count, -1, 2)
    shares = np.full(spectra.shape[2], 2 / (rows * columns))
    shares[[0, -1]] /= 2
    if name in ("minace", "asef"):
        each = np.einsum("nbk,nbk->nb", pairs, pairs).reshape(spectra.shape)
        power = each.mean(axis=0)
    else:
        power = np.einsum("nbk,nbk->b", pairs, pairs).reshape(spectra.shape[1:]) / count
    level = (power @ shares).sum()

    if name in ("asef", "mosse"):
        down, across = (np.exp(-(np.fft.fftfreq(n, 1 / n) ** 2) / 8) for n in (rows, columns))
        peak = np.outer(np.fft.fft(down).real, np.fft.rfft(across).real)
        if name == "asef":
            return np.fft.irfft2((spectra / (each + level / 100)).mean(axis=0) * peak)
        return np.fft.irfft2(spectra.mean(axis=0) * peak / (power + level / 100))
    if name == "mach":
        mean = spectra.mean(axis=0)
        return np.fft.irfft2(mean / (level / 10 + 1.1 * power - abs(mean) ** 2))
    if name == "minace":
        power = np.maximum(each.max(axis=0), level / 100)
    if name == "mmcf":
        power = 0.9 * power + 0.1 * level
    factors = np.sqrt(shares / power)
    spectra *= factors
    vectors = pairs.reshape(count, -1)
    if name == "mmcf":
        machine = SVC(kernel="precomputed", C=10, tol=1e-9)
        machine.fit(vectors @ vectors.T, np.arange(count) % 2)
        combined = machine.dual_coef_[0] @ vectors[machine.support_]
    else:
        combined = np.linalg.solve(vectors @ vectors.T, np.ones(count)) @ vectors
    return np.fft.irfft2(combined.view(complex).reshape(power.shape) * factors / shares)


def design_cell(name: str, count: int, side: int) -> str:
    images = np.random.default_rng(0).random((count, side, side))
    design = getattr(cf.filters, name)
    arguments = (images, np.arange(count) % 2) if name == "mmcf" else (images,)
    expected = numpy_design(name, images)
    np.testing.assert_allclose(design(*arguments).kernel, expected, atol=1e-5 * abs(expected).max())
    contenders = {
        "corrfilt": lambda: design(*arguments),
        "NumPy": lambda: numpy_design(name, images),
    }
    return versus(contenders, settle=BLAS_SETTLING_SECONDS)


def designs(_: Namespace) -> Table:
    sizes = [(12, 32), (60, 64), (300, 32), (300, 128)]
    yield ["design", *(f"{count} of {side} x {side}" for count, side in sizes)]
    for name in ("mace", "minace", "mach", "asef", "mosse", "mmcf"):
        yield [f"`{name}`", *(design_cell(name, *size) for size in sizes)]

    def unaliased(count: int, side: int) -> str:
        images = faces(side, 100) * 3
        images = [np.roll(image, i // 100, 0) for i, image in enumerate(images[:count])]
        run = {"corrfilt": lambda: cf.filters.mace(images, zero_aliasing=True)}
        return milliseconds(race(run, rounds=3)["corrfilt"])

    yield ["`mace`, zero aliasing, on faces", *(unaliased(*size) for size in sizes)]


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
