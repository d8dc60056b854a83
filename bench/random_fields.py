"""Autoregressive fields: the errors of denoising, and speed."""

import math
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from scipy import fft, integrate, signal
from skimage import data, restoration

import corrfilt as cf
from corrfilt._types import Array
from corrfilt.fields import ARField, denoise, denoise_with_report
from corrfilt.reference.fields import _log_spectrum_rule, mirrored_out
from entry_points import run
from inputs import Table
from timing import milliseconds, race, versus

WIENER_SCRIPT = """
import sys, tifffile
from scipy.signal import wiener
image = tifffile.imread(sys.argv[1])
tifffile.imwrite(sys.argv[2], wiener(image.astype("float32")).round().astype(image.dtype))
"""


def standardized(image: Array) -> Array:
    bands = np.atleast_3d(image).astype(float)
    return (bands - bands.mean((0, 1))) / bands.std((0, 1))


def noisy_images(options: Namespace) -> Iterator[tuple[str, float, Array, Array]]:
    images = {name: getattr(data, name)() for name in ("moon", "clock", "camera", "astronaut")}
    if options.data:
        images = {"Landsat": cf.read_image(options.data / "satellite" / "olinda.tif")} | images
    for name, image in images.items():
        clean = standardized(image)
        for snr in (0.5, 4):
            noise = np.random.default_rng(1).standard_normal(clean.shape)
            yield name, snr, clean, clean + noise / math.sqrt(snr)


def denoising(options: Namespace) -> Table:
    yield [
        "image",
        "q",
        "`denoise`",
        "noise unknown",
        "not adaptive",
        "predicted",
        "m = 1",
        "m = 2",
        "m = 3",
        "`scipy.signal.wiener`",
        "total variation",
    ]

    def row(name: str, snr: float, clean: Array, noisy: Array) -> list[str]:
        def error(estimate: Array) -> float:
            return float(np.mean((estimate - clean) ** 2))

        plain = denoise_with_report(noisy, 1 / snr, -1, adaptive=False)
        errors = [
            error(denoise(noisy, 1 / snr, -1)),
            error(denoise(noisy, None, -1)),
            error(plain.data),
            plain.error_variance.mean(),
            *(
                error(denoise(noisy, 1 / snr, -1, multiplicity=m, adaptive=False))
                for m in (1, 2, 3)
            ),
            min(error(signal.wiener(noisy, (n, n, 1), 1 / snr)) for n in (3, 5, 7, 11, 15)),
            min(
                error(restoration.denoise_tv_chambolle(noisy, weight / snr**0.5, channel_axis=-1))
                for weight in (0.5, 0.7, 1, 1.4, 2, 3)
            ),
        ]
        return [name, f"{snr:g}", *(f"{value:#.3g}" for value in errors)]

    for case in noisy_images(options):
        yield row(*case)


def numpy_errors(field: ARField, ratios: Array) -> Array:
    """The Mellin integral, with the moments shared among the ratios on one path."""
    rules = [_log_spectrum_rule(*axis) for axis in zip(field.rho, field.multiplicity, strict=True)]
    crossings, logs = np.array([0.25, 0.5, 0.75]), np.log(ratios)
    peaks = np.outer(logs, crossings) + sum(
        np.log(np.exp(np.outer(crossings, v)) @ w) for v, w in rules
    )
    paths = np.argmin(peaks - np.log(np.sin(np.pi * crossings)), axis=1)
    errors = np.empty_like(ratios)
    for path in np.unique(paths):
        c, these = crossings[path], paths == path
        room = 40 - peaks[these, path]
        step = 2 * np.pi / max(room.max() / c, (room + logs[these]).max() / (1 - c))
        s = c + 1j * np.arange(0, 13, step)
        terms = math.prod(np.exp(np.outer(s, v)) @ w for v, w in rules) / np.sin(np.pi * s)
        terms[0] /= 2
        errors[these] = step * (np.exp(np.outer(logs[these], s - 1)) @ terms).real
    return errors


def error_speed(options: Namespace) -> Table:
    yield ["`wiener_error`", "ms / peer"]
    field, snr = ARField((0.95, 0.95, 0.95), 2), 0.01
    gain, a, b = field.beta**2, 1 + 0.95**2, 2 * 0.95

    def integrand(x: float, y: float, z: float) -> float:
        power = (a - b * math.cos(x)) * (a - b * math.cos(y)) * (a - b * math.cos(z))
        return gain / (power * power + snr * gain)

    def by_quadrature() -> None:
        value = integrate.nquad(integrand, [(0, math.pi)] * 3)[0] / math.pi**3
        assert abs(value / field.wiener_error(snr) - 1) < 1e-6

    yield [
        "N = 3, against `nquad`",
        versus({"corrfilt": lambda: field.wiener_error(snr), "nquad": by_quadrature}, 3),
    ]
    unlike, ratios = ARField((0.9, 0.95, 0.99), (1, 2, 3)), np.geomspace(1e-3, 1e2, 200)
    assert np.allclose(numpy_errors(unlike, ratios), unlike.wiener_error(ratios), 1e-10, 0)
    curves = {
        "corrfilt": lambda: unlike.wiener_error(ratios),
        "NumPy": lambda: numpy_errors(unlike, ratios),
    }
    yield ["200 ratios, 3 unlike axes, against NumPy", versus(curves)]
    fields = [ARField(np.linspace(0.9, 0.99, n), 2) for n in (2, 8, 32)]
    times = race({f"corrfilt {f.ndim}": lambda f=f: f.wiener_error(snr) for f in fields})
    yield ["2, 8 and 32 unlike axes", ", ".join(map(milliseconds, times.values()))]


def lfilter_field(field: ARField, shape: tuple[int, ...]) -> Array:
    """One pass for each axis, from a state of zero, which is not even stationary."""
    values = np.random.default_rng(0).standard_normal(shape)
    for axis, (rho, m) in enumerate(zip(field.rho, field.multiplicity, strict=True)):
        values = signal.lfilter([ARField(rho, m).beta], np.poly([rho] * m), values, axis)
    return values


def by_shape(job: Callable[[ARField, tuple[int, ...]], list[str]]) -> Table:
    for shape in [
        (4096, 4096),
        (256, 256, 256),
        (1080, 1920),
        (1009, 1511),
        (100, 130),
        (3 * 10**6,),
    ]:
        yield [" x ".join(map(str, shape)), *job(ARField([0.9] * len(shape), 2), shape)]


def simulation_speed(options: Namespace) -> Table:
    yield ["shape", "`simulate` / NumPy and `lfilter`"]

    def row(field: ARField, shape: tuple[int, ...]) -> list[str]:
        ways = {
            "corrfilt": lambda: field.simulate(shape),
            "SciPy": lambda: lfilter_field(field, shape),
        }
        # The draws differ, so their roughness is compared.
        steps = [np.diff(way()[(slice(40, None),) * len(shape)], 2).std() for way in ways.values()]
        assert abs(steps[0] / steps[1] - 1) < 0.25
        return [versus(ways, 3)]

    yield from by_shape(row)


def filter_speed(options: Namespace) -> Table:
    yield ["shape", "`wiener_filter` / `scipy.fft`, float32", "float64"]

    def cell(field: ARField, noisy: Array) -> str:
        plain = cf.reference.fields.ARField(field.rho, field.multiplicity)
        power = plain._cosine_power(mirrored_out(noisy)[0].shape)
        gains = (power / (1 + power)).astype(noisy.dtype)

        def with_scipy(workers: int = -1) -> Array:
            padded, inside = mirrored_out(noisy)
            coefficients = fft.dctn(padded, workers=workers)
            coefficients *= gains
            return fft.idctn(coefficients, workers=workers, overwrite_x=True)[inside]

        ways = {"corrfilt": lambda: field.wiener_filter(noisy, 1), "SciPy": with_scipy}
        if noisy.size < 100_000:
            ways["SciPy, one worker"] = lambda: with_scipy(1)
        assert abs(ways["corrfilt"]() - with_scipy()).max() < 1e-4
        return versus(ways, 5)

    def row(field: ARField, shape: tuple[int, ...]) -> list[str]:
        noisy = field.simulate(shape) + ARField([0] * len(shape)).simulate(shape, 1)
        return [cell(field, noisy.astype(dtype)) for dtype in (np.float32, np.float64)]

    yield from by_shape(row)


def photograph(rows: int, columns: int, colour: bool = False) -> Array:
    image = np.tile(data.astronaut() if colour else data.camera()[..., None], (12, 12, 1))
    clean = image[:rows, :columns].squeeze()
    noise = 15 * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    return (0.7 * clean + 40 + noise).clip(0, 255).astype(np.uint8)


def denoise_speed(options: Namespace) -> Table:
    yield ["image", "`denoise` / `scipy.signal.wiener`, float32", "float64"]

    def cell(noisy: Array) -> str:
        def with_scipy() -> object:
            if noisy.ndim == 2:
                with fft.set_workers(-1):
                    return signal.wiener(noisy)
            with ThreadPoolExecutor(cf.get_num_threads()) as pool:
                return list(pool.map(signal.wiener, np.moveaxis(noisy, -1, 0)))

        axis = -1 if noisy.ndim == 3 else None
        ways = {"corrfilt": lambda: denoise(noisy, None, axis), "SciPy": with_scipy}
        if noisy.size < 100_000:
            # Its workers slow SciPy down on small images.
            ways["SciPy, one worker"] = lambda: signal.wiener(noisy)
        return versus(ways, 5)

    sizes = [(2048, 2048), (1009, 1511), (1080, 1920, True), (512, 512), (199, 307), (100, 130)]
    for size in sizes:
        noisy = photograph(*size)
        cells = [cell(noisy.astype(dtype)) for dtype in (np.float32, np.float64)]
        yield [" x ".join(map(str, noisy.shape)), *cells]


def denoise_entry_points(options: Namespace) -> Table:
    yield [
        "8-bit image",
        "in Python, ms",
        "in C++, ms",
        "`corrfilt denoise` on a TIFF / a SciPy script",
    ]
    with tempfile.TemporaryDirectory() as name:
        raw, source, output = (Path(name) / file for file in ("raw", "in.tif", "out.tif"))

        def row(image: Array) -> list[str]:
            image.tofile(raw)
            cv2.imwrite(source, image, (cv2.IMWRITE_TIFF_COMPRESSION, 1))
            python = race({"corrfilt": lambda: denoise(image)})["corrfilt"]
            cpp = "not built"
            if options.cpp:
                count, taken = run(options.cpp, "denoise", raw, *image.shape).split()
                assert abs(int(count) - np.sum(denoise(image) > 128)) <= 1e-5 * image.size
                cpp = milliseconds(float(taken))
            processes = {
                "corrfilt": lambda: run(
                    sys.executable, "-m", "corrfilt", "denoise", source, "-o", output
                ),
                "SciPy": lambda: run(sys.executable, "-c", WIENER_SCRIPT, source, output),
            }
            return [
                " x ".join(map(str, image.shape)),
                milliseconds(python),
                cpp,
                versus(processes, 3),
            ]

        for shape in [(199, 307), (1201, 1601), (4001, 5003)]:
            yield row(photograph(*shape))
