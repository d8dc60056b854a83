"""Checks the native core against the reference, on the machine that it runs on."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

import corrfilt

from ._classifier import Classifier
from ._eigenfaces import FaceRecognizer
from ._qcf import QuadraticFilter
from ._types import Array


class Check(NamedTuple):
    name: str
    error: float
    """The largest difference, as a share of the largest value."""
    limit: float

    @property
    def passed(self) -> bool:
        return self.error <= self.limit


# A transform is good to some tens of roundings; a solve loses its condition number as well. The
# features take square roots, which turn a rounding of 1e-6 near zero into 1e-3.
_SINGLE, _DOUBLE, _SOLVE, _FEATURES = 2e-5, 1e-11, 1e-9, 2e-3
# The reference finds a margin with a general optimiser.
_ITERATED = 1e-6
# The core fits a field to bins of frequencies, and the reference to each.
_BINNED = 1e-2


def checks() -> Iterator[Check]:
    rng = np.random.default_rng(0)
    image = ndimage.gaussian_filter(rng.random((211, 307)), 1) * 255
    small, large = rng.standard_normal((5, 4)), image[40:71, 90:134]
    colour, stack, mask = rng.random((90, 101, 3)), rng.random((12, 31, 32)), large > 125
    holed = np.where(rng.random(image.shape) < 2e-4, np.nan, image)
    plane = image[:40, :50]

    def both(name: str, limit: float, call: Callable[[ModuleType], Any]) -> Check:
        return Check(name, _difference(call(corrfilt), call(corrfilt.reference)), limit)

    def scans(pixels: Array, limit: float) -> Iterator[Check]:
        kind = pixels.dtype.name
        yield both(
            f"correlate, direct, {kind}", limit, lambda m: m.correlate(pixels, small, "same")
        )
        yield both(f"correlate, tiled, {kind}", limit, lambda m: m.correlate(pixels, large, "full"))
        yield both(f"match_template, {kind}", limit, lambda m: m.match_template(pixels, large))

    yield from scans(image.astype(np.uint8), _SINGLE)
    yield from scans(image.astype(np.float32), _SINGLE)
    yield from scans(image, _DOUBLE)
    yield both(
        "correlate, channels",
        _DOUBLE,
        lambda m: m.correlate(colour, colour[:20, :21], channel_axis=-1),
    )
    yield both("correlate, many kernels", _DOUBLE, lambda m: m.correlate(image, stack))
    yield both("match_template, mask, NaN", _DOUBLE, lambda m: m.match_template(holed, large, mask))
    yield both("find_peaks", _DOUBLE, lambda m: m.find_peaks(plane, subpixel=True).positions)
    yield both("psr", _DOUBLE, lambda m: m.psr(plane))
    yield both("pce", _DOUBLE, lambda m: m.pce(plane))
    yield both("filters.mace", _SOLVE, lambda m: m.filters.mace(stack, shape=(48, 49)).kernel)
    chips, signs = rng.random((8, 7, 6, 2)), np.arange(8) % 2

    def design(name: str, limit: float, *arguments: Any, **options: Any) -> Check:
        return both(
            ", ".join([f"filters.{name}", *options]),
            limit,
            lambda m: getattr(m.filters, name)(*arguments, **options).kernel,
        )

    for name in ("sdf", "otsdf", "minace", "umace", "mach", "asef", "mosse"):
        yield design(name, _SOLVE, stack)
    yield design("mvsdf", _SOLVE, stack, noise_spectrum=image[:31, :32])
    yield design("mace", _SOLVE, chips, channel_axis=-1, zero_aliasing=True)
    yield design("mmcf", _ITERATED, chips, signs, channel_axis=-1)
    yield both("filters.reduce_scatter", _SOLVE, lambda m: m.filters.reduce_scatter(stack).scatter)
    moved = image[:96, :96], ndimage.shift(image, (7.3, -4.6), mode="wrap")[:96, :96]
    yield both("register", _FEATURES, lambda m: np.array(m.register(*moved).shift))
    yield both("gradient_features", _FEATURES, lambda m: m.gradient_features(image))

    detector = corrfilt.Detector(features="intensity").fit([large])
    expected = corrfilt.reference.window_scores(
        plane[..., None], detector.labels_[0].templates[0].kernel
    )
    yield Check("Detector.score_map", _difference(detector.score_map(plane), expected), _SINGLE)

    settings: dict[str, Any] = {"cell": 2, "alpha": 0.8, "remove_common": True}
    labels = np.arange(len(stack)) % 3
    native = Classifier("contrast", clusters=len(stack), turn=0, **settings).fit(stack, labels)
    plain = corrfilt.reference.FilterClassifier("contrast", **settings).fit(stack, labels)
    scores = (model.decision_function(stack[:, ::-1]) for model in (native, plain))
    yield Check("FilterClassifier", _difference(*scores), _SINGLE)

    matrix, metric = np.cov(stack[0]), np.cov(image[:31])
    yield both("linalg.eigh", _DOUBLE, lambda m: m.linalg.eigh(matrix).values)
    yield both("linalg.eigh, pencil", _SOLVE, lambda m: m.linalg.eigh(matrix, metric, 3).vectors)
    yield both("linalg.newton", _DOUBLE, lambda m: m.linalg.newton(matrix, matrix[0]).value)
    yield both(
        "linalg.superoptimal_circulant",
        _DOUBLE,
        lambda m: m.linalg.superoptimal_circulant(metric).column,
    )
    models = FaceRecognizer(5), corrfilt.reference.Eigenfaces(5)
    weights = (model.fit(stack, labels).transform(stack[:, ::-1]) for model in models)
    yield Check("Eigenfaces", _difference(*weights), _SOLVE)

    patches, flags = image[:200, :300].reshape(600, 10, 10), np.arange(600) % 3 == 0
    quadratics = QuadraticFilter(3), corrfilt.reference.QCF(3)
    for quadratic in quadratics:
        quadratic.fit(patches[4:], flags[4:]).partial_fit(patches[:4], flags[:4])
    yield Check("QCF.partial_fit", _difference(*(q.filters_ for q in quadratics)), _SOLVE)
    yield Check("QCF.score_map", _difference(*(q.score_map(plane) for q in quadratics)), _SINGLE)

    grey = image[:61, :83].astype(np.uint8)

    def pulses(network: str, pixels: Array) -> Check:
        name = f"pulse.images, {network}, {pixels.dtype.name}"
        return both(name, 0, lambda m: m.pulse.images(pixels, network) * 1)

    for network in ("scm", "icm", "pcnn"):
        yield from (pulses(network, grey), pulses(network, grey / 255))
    yield both("pulse.signature", _DOUBLE, lambda m: m.pulse.signature(grey))
    yield both("pulse.salient_points", _SINGLE, lambda m: m.pulse.salient_points(grey).values)
    yield both("pulse.features", _FEATURES, lambda m: m.pulse.features(grey))

    def of_field(name: str, limit: float, *arguments: Any) -> Check:
        return both(
            f"ARField.{name}",
            limit,
            lambda m: getattr(m.fields.ARField((0.8, 0.6), (2, 3)), name)(*arguments),
        )

    yield of_field("simulate", _SOLVE, (20, 31))
    yield of_field("wiener_error", _DOUBLE, [0.01, 1, 100])
    yield of_field("wiener_weights", _SOLVE, 0.5, 3)
    yield of_field("wiener_filter", _SINGLE, image.astype(np.float32), 0.5)
    speckled = 50 * np.tri(40, 50) + 10 * rng.standard_normal((40, 50))
    yield both("fields.denoise", _BINNED, lambda m: m.fields.denoise(speckled, 100, multiplicity=1))


def _difference(native: Any, expected: Any) -> float:
    if not np.array_equal(np.isnan(native), np.isnan(expected)):
        return np.inf
    return float(np.nanmax(np.abs(native - expected)) / np.nanmax(np.abs(expected)))
