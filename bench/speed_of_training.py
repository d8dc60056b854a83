"""Filter design against NumPy, and the costs of training and of a first scan."""

import statistics
from argparse import Namespace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy import fft
from sklearn.svm import SVC

import corrfilt as cf
from inputs import Table, faces, scene
from processes import extra_megabytes, run_python
from timing import SETTLING_SECONDS, Contenders, milliseconds, race, seconds, versus

# OpenBLAS's idle threads spin for about this long.
BLAS_SETTLING_SECONDS = 0.15


def settled(contenders: Contenders, rounds: int = 3) -> str:
    """`versus`, for contenders that call BLAS. It starts no threads for the shortest jobs."""
    peer = list(contenders.values())[-1]
    if seconds(peer) < 0.01 and seconds(peer) < 1e-4:
        return versus(contenders, 7, SETTLING_SECONDS)
    return versus(contenders, rounds, BLAS_SETTLING_SECONDS)


def numpy_design(name: str, images: np.ndarray) -> np.ndarray:
    """With the default settings, on half spectra and with a real Gram matrix."""
    count, rows, columns = images.shape
    if name == "sdf":
        pixels = images.reshape(count, -1).astype(float, copy=False)
        weights = np.linalg.solve(pixels @ pixels.T, np.ones(count))
        return (weights @ pixels).reshape(rows, columns)
    spectra, back = np.fft.rfft2(images), partial(np.fft.irfft2, s=(rows, columns))
    pairs = spectra.view(np.float64).reshape(count, -1, 2)
    shares = np.full(spectra.shape[2], 2 / (rows * columns))
    shares[[0] if columns % 2 else [0, -1]] /= 2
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
            return back((spectra / (each + level / 100)).mean(axis=0) * peak)
        return back(spectra.mean(axis=0) * peak / (power + level / 100))
    if name == "mach":
        mean = spectra.mean(axis=0)
        return back(mean / (level / 10 + 1.1 * power - abs(mean) ** 2))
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
    return back(combined.view(complex).reshape(power.shape) * factors / shares)


def design_cell(name: str, images: np.ndarray) -> str:
    design = getattr(cf.filters, name)
    arguments = (images, np.arange(len(images)) % 2) if name == "mmcf" else (images,)
    expected = numpy_design(name, images)
    np.testing.assert_allclose(design(*arguments).kernel, expected, atol=1e-5 * abs(expected).max())
    contenders = {
        "corrfilt": partial(design, *arguments),
        "NumPy": partial(numpy_design, name, images),
    }
    return versus(contenders, 3) if name in ("mach", "asef", "mosse") else settled(contenders)


def energies_cell(images: np.ndarray) -> str:
    designed, workers = cf.filters.mosse(images), cf.get_num_threads()
    gains = abs(fft.rfft2(designed.kernel)) ** 2 * 2 / designed.kernel.size
    gains[:, [0] if images.shape[2] % 2 else [0, -1]] /= 2

    def peer() -> np.ndarray:
        parts = fft.rfft2(images, workers=workers).view(float).reshape(len(images), -1)
        return np.square(parts, out=parts) @ np.repeat(gains, 2)

    np.testing.assert_allclose(designed.energies(images), peer())
    return settled({"corrfilt": partial(designed.energies, images), "SciPy": peer})


def designs(_: Namespace) -> Table:
    sizes = [(12, 32, 32, "f8"), (40, 61, 67, "u2"), (300, 32, 32, "f8"), (300, 128, 128, "f8")]
    rng = np.random.default_rng(0)
    stacks = [(4096 * rng.random(shape)).astype(dtype) for *shape, dtype in sizes]
    yield ["design", *("{} of {} x {}, {}".format(*x.shape, x.dtype) for x in stacks)]
    for name in ("sdf", "mace", "minace", "mach", "asef", "mosse", "mmcf"):
        yield [f"`{name}`", *(design_cell(name, images) for images in stacks)]
    yield ["`Filter.energies`", *map(energies_cell, stacks)]

    def unaliased(count: int, rows: int, columns: int) -> str:
        images = faces(columns, 100) * 3
        images = [np.roll(image[:rows], i // 100, 0) for i, image in enumerate(images[:count])]
        return milliseconds(seconds(partial(cf.filters.mace, images, zero_aliasing=True)))

    yield ["`mace`, zero aliasing, on faces", *(unaliased(*x.shape) for x in stacks)]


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
