"""Checks the native core against the reference, on the machine that it runs on."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

import corrfilt

from ._classifier import Classifier
from ._eigenfaces import FaceRecognizer
from ._qcf import QuadraticFilter
from ._signatures import SignatureRecognizer


class Check(NamedTuple):
    name: str
    """The function, and after a comma any particulars."""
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

_RNG = np.random.default_rng(0)
_IMAGE = ndimage.gaussian_filter(_RNG.random((211, 307)), 1) * 255
_PLANE, _PATCH, _STACK = _IMAGE[:40, :50], _IMAGE[40:71, 90:134], _RNG.random((12, 31, 32))
_LABELS, _UNSEEN = np.arange(len(_STACK)) % 3, _STACK[:, ::-1]


def checks() -> Iterator[Check]:
    """The scans that all rests on, and then each of the five methods."""
    for part in (_scans, _detector, _mace_family, _quadratic, _pulses, _fields, _eigenfaces):
        yield from part(np.random.default_rng(1))


class _Twins(NamedTuple):
    """Something of the core's, and the same of the reference's."""

    native: Any
    plain: Any
    prefix: str = ""

    def call(self, function: str, *arguments: Any, **options: Any) -> _Twins:
        native, plain = (attrgetter(function)(x)(*arguments, **options) for x in self[:2])
        return _Twins(native, plain, function.rpartition(".")[2] + ".")

    def check(
        self,
        name: str,
        limit: float,
        *arguments: Any,
        part: Callable[[Any], Any] = np.asarray,
        **options: Any,
    ) -> Check:
        """Calls what `name` begins with on both, and compares a `part` of the results."""
        native, plain, _ = self.call(name.partition(",")[0], *arguments, **options)
        return Check(self.prefix + name, _difference(part(native), part(plain)), limit)


_BOTH = _Twins(corrfilt, corrfilt.reference)


def _scans(rng: np.random.Generator) -> Iterator[Check]:
    check, small = _BOTH.check, rng.standard_normal((5, 4))
    for kind, limit in ("uint8", _SINGLE), ("float32", _SINGLE), ("float64", _DOUBLE):
        pixels = _IMAGE.astype(kind)
        yield check(f"correlate, direct, {kind}", limit, pixels, small, "same")
        yield check(f"correlate, tiled, {kind}", limit, pixels, _PATCH, "full")
        yield check(f"match_template, {kind}", limit, pixels, _PATCH)
    colour = rng.random((90, 101, 3))
    yield check("correlate, channels", _DOUBLE, colour, colour[:20, :21], channel_axis=-1)
    yield check("correlate, many kernels", _DOUBLE, _IMAGE, _STACK)
    holed = np.where(rng.random(_IMAGE.shape) < 2e-4, np.nan, _IMAGE)
    yield check("match_template, mask, NaN", _DOUBLE, holed, _PATCH, _PATCH > 125)
    yield check("find_peaks", _DOUBLE, _PLANE, subpixel=True, part=attrgetter("positions"))
    yield check("psr", _DOUBLE, _PLANE)
    yield check("pce", _DOUBLE, _PLANE)
    moved = ndimage.shift(_IMAGE, (7.3, -4.6), mode="wrap")
    yield check("register", _FEATURES, _IMAGE[:96, :96], moved[:96, :96], part=attrgetter("shift"))


def _detector(rng: np.random.Generator) -> Iterator[Check]:
    yield _BOTH.check("gradient_features", _FEATURES, _IMAGE)
    detector = corrfilt.Detector(features="intensity").fit([_PATCH])
    kernel = detector.labels_[0].templates[0].kernel
    expected = corrfilt.reference.window_scores(_PLANE[..., None], kernel)
    yield Check("Detector.score_map", _difference(detector.score_map(_PLANE), expected), _SINGLE)

    found = detector.detect(_IMAGE, -np.inf)
    truth = found.boxes[::2] + rng.normal(0, 4, found.boxes[::2].shape)
    for rule in ("overlap", "centre"):
        curve = attrgetter("curve")
        yield _BOTH.check(f"evaluate, {rule}", _DOUBLE, found, truth, rule=rule, part=curve)


def _mace_family(rng: np.random.Generator) -> Iterator[Check]:
    def design(name: str, limit: float, *arguments: Any, **options: Any) -> Check:
        name = ", ".join([f"filters.{name}", *options])
        return _BOTH.check(name, limit, *arguments, part=attrgetter("kernel"), **options)

    yield design("mace", _SOLVE, _STACK, shape=(48, 49))
    for name in ("sdf", "otsdf", "minace", "umace", "mach", "asef", "mosse"):
        yield design(name, _SOLVE, _STACK)
    yield design("mvsdf", _SOLVE, _STACK, noise_spectrum=_IMAGE[:31, :32])
    chips = rng.random((8, 7, 6, 2))
    yield design("mace", _SOLVE, chips, channel_axis=-1, zero_aliasing=True)
    yield design("mmcf", _ITERATED, chips, np.arange(8) % 2, channel_axis=-1)
    yield _BOTH.check("filters.reduce_scatter", _SOLVE, _STACK, part=attrgetter("scatter"))
    yield _BOTH.check("filters.split_mace", _SOLVE, _STACK, part=attrgetter("projection.kernel"))

    designed = _BOTH.call("filters.Filter", corrfilt.filters.mace(_STACK).kernel)
    yield designed.check("correlate", _DOUBLE, _PLANE)
    yield designed.check("plane", _DOUBLE, _UNSEEN[0])
    yield designed.check("energies", _DOUBLE, _UNSEEN)
    yield designed.check("statistics", _DOUBLE, _UNSEEN, part=attrgetter("n", "psr"))
    yield designed.check("quantized", _DOUBLE, 16, part=attrgetter("kernel"))

    settings: dict[str, Any] = {"cell": 2, "alpha": 0.8, "remove_common": True}
    classifiers = _Twins(
        Classifier("contrast", clusters=len(_STACK), turn=0, **settings).fit(_STACK, _LABELS),
        corrfilt.reference.FilterClassifier("contrast", **settings).fit(_STACK, _LABELS),
        "FilterClassifier.",
    )
    yield classifiers.check("prefiltered", _SINGLE, _UNSEEN[0])
    yield classifiers.check("decision_function", _SINGLE, _UNSEEN)


def _quadratic(_: np.random.Generator) -> Iterator[Check]:
    chips, flags = _IMAGE[:200, :300].reshape(600, 10, 10), np.arange(600) % 3 == 0
    update: Any
    for update in ("afresh", "oaevd", "eigenbasis"):
        models = _Twins(QuadraticFilter(3, update=update), corrfilt.reference.QCF(3), "QCF.")
        models.call("fit", chips[4:], flags[4:])
        filters = attrgetter("filters_")
        yield models.check(f"partial_fit, {update}", _SOLVE, chips[:4], flags[:4], part=filters)
    yield models.check("matrices", _DOUBLE)
    yield models.check("spectrum", _SOLVE)
    yield models.check("decision_function", _SOLVE, chips[:50, ::-1])
    yield models.check("score_map", _SINGLE, _PLANE, "same")


def _pulses(rng: np.random.Generator) -> Iterator[Check]:
    check, grey = _BOTH.check, _IMAGE[:61, :83].astype(np.uint8)
    for network in ("scm", "icm", "pcnn"):
        for pixels in (grey, grey / 255):
            yield check(f"pulse.images, {network}, {pixels.dtype.name}", 0, pixels, network)
    yield check("pulse.first_firing", 0, grey)
    yield check("pulse.signature", _DOUBLE, grey)
    yield check("pulse.salient_points", _SINGLE, grey, part=attrgetter("values"))
    yield check("pulse.features", _FEATURES, grey)
    images = rng.integers(0, 256, (len(_LABELS) + 2, 12, 13), np.uint8)
    yield check("pulse.signatures", _DOUBLE, images[:2], "time", grid=(2, 3))
    models = _Twins(SignatureRecognizer(), corrfilt.reference.PulseSignature(), "PulseSignature.")
    yield models.check("fit_transform", _DOUBLE, images[2:], _LABELS)
    yield models.check("transform", _DOUBLE, images[:2])
    yield models.check("decision_function", _DOUBLE, images[:2])


def _fields(rng: np.random.Generator) -> Iterator[Check]:
    field = _BOTH.call("fields.ARField", (0.8, 0.6), (2, 3), noise_variance=2)
    yield field.check("from_intervals", _SOLVE, (3, 40), (2, 1), part=attrgetter("rho"))
    yield field.check("intervals", _SOLVE)
    yield field.check("correlation", _DOUBLE, rng.uniform(-9, 9, (20, 2)))
    yield field.check("spectrum", _DOUBLE, (20, 31))
    yield field.check("simulate", _SOLVE, (20, 31))
    yield field.check("wiener_error", _DOUBLE, [0.01, 1, 100])
    yield field.check("wiener_weights", _SOLVE, radius=3)
    yield field.check("wiener_filter", _SINGLE, _IMAGE.astype(np.float32))
    holed = np.where(rng.random(_PLANE.shape) < 0.1, np.nan, _PLANE)
    yield field.check("wiener_filter, NaN", _SOLVE, holed)

    noise = rng.standard_normal((40, 50))
    seen, edge = 2 * field.native.simulate(noise.shape) + noise, 5 * np.tri(40, 50) + noise
    check, roots = _BOTH.check, field.native.multiplicity
    yield check("fields.fit", _BINNED, seen, multiplicity=roots, part=attrgetter("rho"))
    yield check("fields.denoise", _BINNED, edge, 1, multiplicity=1)
    error = attrgetter("error_variance")
    yield check("fields.denoise_with_report", _BINNED, seen, 1, multiplicity=roots, part=error)


def _eigenfaces(_: np.random.Generator) -> Iterator[Check]:
    check, matrix, metric = _BOTH.check, np.cov(_STACK[0]), np.cov(_IMAGE[:31])
    values, vectors = attrgetter("values"), attrgetter("vectors")
    yield check("linalg.eigh", _DOUBLE, matrix, part=values)
    yield check("linalg.eigh, pencil", _SOLVE, matrix, metric, 3, part=vectors)
    yield check("linalg.newton", _DOUBLE, matrix, matrix[0], part=attrgetter("value"))
    yield check("linalg.newton_pairs", _SOLVE, matrix[:12, :12], part=vectors)
    yield check("linalg.starts", _DOUBLE, metric, "optimal", part=vectors)
    column = attrgetter("column")
    yield check("linalg.optimal_circulant", _DOUBLE, metric, part=column)
    yield check("linalg.superoptimal_circulant", _DOUBLE, metric, part=column)
    circulant = _BOTH.call("linalg.optimal_circulant", metric)._replace(prefix="Circulant.")
    yield circulant.check("inverse", _SOLVE, part=column)
    yield circulant.check("solve", _SOLVE, matrix)

    models = _Twins(FaceRecognizer(5), corrfilt.reference.Eigenfaces(5), "Eigenfaces.")
    yield models.check("fit_transform", _SOLVE, _STACK[:9], _LABELS[:9])
    models.call("enroll", _STACK[9:], list(_LABELS[9:]))
    for method in ("transform", "reconstruct", "face_space_distance", "decision_function"):
        yield models.check(method, _SOLVE, _UNSEEN)
    yield models.check("inverse_transform", _SOLVE, np.eye(5))


def _difference(native: Any, expected: Any) -> float:
    native, expected = np.asarray(native, float), np.asarray(expected, float)
    if not np.array_equal(np.isnan(native), np.isnan(expected)):
        return np.inf
    return float(np.nanmax(np.abs(native - expected)) / np.nanmax(np.abs(expected)))
