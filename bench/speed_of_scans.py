"""Scans against OpenCV, SciPy and pyFFTW. Cells are our ms / the fastest peer's, and the ratio."""

from argparse import Namespace
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
import pyfftw
from scipy import fft, signal
from skimage.feature import peak_local_max

import corrfilt as cf
from inputs import Table, copies, faces, scene, with_objects
from timing import versus

SHAPES = [(64, 64), (480, 640), (1080, 1920), (4096, 4096)]
SIDES = [16, 32, 64, 128]
DTYPES = ["uint8", "float32"]


def grid(sides: list[int], columns: dict[str, Callable[[tuple[int, int], int], str]]) -> Table:
    yield ["image", "kernel", *columns]
    for shape in SHAPES:
        for side in (side for side in sides if side <= shape[0]):
            yield [
                f"{shape[1]} x {shape[0]}",
                str(side),
                *(cell(shape, side) for cell in columns.values()),
            ]


def by_dtype(cell: Callable[[np.ndarray, int], str], suffix: str = "") -> dict:
    return {
        dtype + suffix: lambda shape, side, dtype=dtype: cell(scene(*shape, dtype), side)
        for dtype in DTYPES
    }


def rounds_for(image: np.ndarray) -> int:
    return 5 if image.size > 4e6 else 9


def assert_agree(result: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    """Compares typical errors: OpenCV's normalised scores are far off in nearly flat windows."""
    part = result[: expected.shape[0], : expected.shape[1]]
    assert np.quantile(abs(part - expected)[::3, ::3], 0.99) <= tolerance * abs(expected).max()


@cache
def fftw_plans(shape: tuple[int, int]) -> tuple[pyfftw.FFTW, pyfftw.FFTW, pyfftw.FFTW]:
    padded = [fft.next_fast_len(side, real=True) for side in shape]
    options = {"threads": cf.get_num_threads(), "planner_effort": "FFTW_MEASURE"}
    forward = [
        pyfftw.builders.rfft2(pyfftw.empty_aligned(padded, "float32"), **options) for _ in range(2)
    ]
    return *forward, pyfftw.builders.irfft2(forward[0].output_array.copy(), padded, **options)


def with_pyfftw(image: np.ndarray, kernel: np.ndarray) -> Callable[[], np.ndarray]:
    of_image, of_kernel, backward = fftw_plans(image.shape)
    of_image.input_array[:] = of_kernel.input_array[:] = 0

    def run() -> np.ndarray:
        of_image.input_array[: image.shape[0], : image.shape[1]] = image
        of_kernel.input_array[: len(kernel), : len(kernel)] = kernel
        spectrum = of_kernel()
        np.multiply(of_image(), np.conjugate(spectrum, out=spectrum), out=backward.input_array)
        return backward()

    return run


def correlate(_: Namespace) -> Table:
    def cell(image: np.ndarray, side: int) -> str:
        template = faces(side, 1)[0].astype(image.dtype)
        kernel = template.astype(np.float32)
        expected = cf.correlate(image, kernel)
        # Into new arrays for tiny images, where passing one costs more than it saves.
        valid, same = (
            np.empty(a.shape, np.float32) if image.size > 1e4 else None for a in (expected, image)
        )

        def with_scipy() -> np.ndarray:
            with fft.set_workers(cf.get_num_threads()):
                return signal.fftconvolve(
                    image.astype(np.float32, copy=False), kernel[::-1, ::-1], "valid"
                )

        contenders = {
            "corrfilt": lambda: cf.correlate(image, kernel, out=valid),
            "filter2D": lambda: cv2.filter2D(image, cv2.CV_32F, kernel, same, (0, 0)),
            "matchTemplate": lambda: cv2.matchTemplate(image, template, cv2.TM_CCORR, valid),
            "SciPy": with_scipy,
            "pyFFTW": with_pyfftw(image, kernel),
        }
        for run in contenders.values():
            assert_agree(run(), expected, 1e-5)
        return versus(contenders, rounds_for(image))

    return grid([3, 5, 7, *SIDES], by_dtype(cell))


def match_template(_: Namespace) -> Table:
    def cell(image: np.ndarray, side: int) -> str:
        template = faces(side, 1)[0].astype(image.dtype)
        expected = cf.match_template(image, template)
        out = np.empty_like(expected)
        contenders = {
            "corrfilt": lambda: cf.match_template(image, template, out=out),
            "OpenCV": lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED, out),
        }
        assert_agree(contenders["OpenCV"](), expected, 2e-2)
        return versus(contenders, rounds_for(image))

    return grid([3, 7, *SIDES], by_dtype(cell))


def detect(_: Namespace) -> Table:
    def cell_for(
        examples_of: Callable[[int], list[np.ndarray]],
    ) -> Callable[[np.ndarray, int], str]:
        def cell(background: np.ndarray, side: int) -> str:
            examples = examples_of(side)
            template = examples[0].astype(background.dtype)
            image = with_objects(background, template)
            detector = cf.Detector().fit(examples)
            out = cf.match_template(image, template)
            contenders = {
                "corrfilt": lambda: detector.detect(image),
                "OpenCV": lambda: cv2.minMaxLoc(
                    cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED, out)
                ),
            }
            misses = abs(contenders["corrfilt"]().boxes[:, :2] - contenders["OpenCV"]()[3])
            assert misses.max(axis=1).min() <= side / 8
            return versus(contenders, rounds_for(image))

        return cell

    return grid(
        SIDES,
        by_dtype(cell_for(faces), ", varied examples") | by_dtype(cell_for(copies), ", copies"),
    )


def tiny_detect(side: int) -> str:
    """Against OpenCV on the same windows: all whose centres lie in the image."""
    examples = faces(side)
    image, detector = with_objects(scene(64, 64), examples[0]), cf.Detector().fit(examples)

    def peer() -> np.ndarray:
        padded = cv2.copyMakeBorder(image, *[side // 2] * 4, cv2.BORDER_REPLICATE)
        scores = cv2.matchTemplate(padded, examples[0], cv2.TM_CCOEFF_NORMED)
        cv2.minMaxLoc(scores)
        return scores

    # The copies tie, so the two need not put the same one first.
    place = detector.detect(image).boxes[0, 1::-1] + side // 2
    assert abs(np.argwhere(peer() > 0.99) - place).max(axis=1).min() <= side / 8
    return versus({"corrfilt": lambda: detector.detect(image), "peer": peer})


def others(_: Namespace) -> Table:
    """The other calls that scan or read a plane."""
    yield ["call", "peer", "time"]
    for side in (16, 32):
        yield [
            f"`detect` on 64 x 64, kernel {side}",
            "OpenCV, past the edge too",
            tiny_detect(side),
        ]

    image, template = scene(1009, 1511), faces(45, 1)[0]
    disc = (np.hypot(*(np.indices(template.shape) - 22)) <= 22).astype(np.uint8)
    masked = {
        "corrfilt": lambda: cf.match_template(image, template, disc),
        "peer": lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED, mask=disc),
    }
    assert_agree(masked["peer"](), masked["corrfilt"](), 2e-2)
    yield ["`match_template` with a mask", "OpenCV", versus(masked, 5)]

    detector = cf.Detector().fit(faces(45))
    yield ["`Detector.score_map`", "`matchTemplate`", versus({
        "corrfilt": lambda: detector.score_map(image),
        "peer": lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED),
    }, 5)]  # fmt: skip

    kernels = np.array(faces(45, 16), np.float32)
    yield ["`correlate`, 16 kernels", "`filter2D` for each", versus({
        "corrfilt": lambda: cf.correlate(image, kernels, "same"),
        "peer": lambda: [cv2.filter2D(image, cv2.CV_32F, kernel) for kernel in kernels],
    }, 5)]  # fmt: skip

    plane = cf.match_template(image + np.random.default_rng(0).random(image.shape, "f4"), template)

    def dilated() -> np.ndarray:
        return cv2.findNonZero(((plane == cv2.dilate(plane, None)) & (plane >= 0.5)).view(np.uint8))

    assert len(dilated()) == len(cf.find_peaks(plane, 0.5))
    yield ["`find_peaks` above 0.5", "OpenCV, scikit-image", versus({
        "corrfilt": lambda: cf.find_peaks(plane, 0.5),
        "dilate": dilated,
        "peak_local_max": lambda: peak_local_max(plane, threshold_abs=0.5, exclude_border=False),
    })]  # fmt: skip

    def numpy_psr() -> float:
        y, x = np.unravel_index(plane.argmax(), plane.shape)
        top, left = max(y - 10, 0), max(x - 10, 0)
        return cf.reference.psr(plane[top : y + 11, left : x + 11])

    assert np.isclose(numpy_psr(), cf.psr(plane))
    yield ["`psr`", "NumPy", versus({"corrfilt": lambda: cf.psr(plane), "peer": numpy_psr})]
    yield ["`pce`", "NumPy", versus({
        "corrfilt": lambda: cf.pce(plane),
        "peer": lambda: plane.max() ** 2 / np.vdot(plane, plane),
    }, settle=0.2)]  # fmt: skip
