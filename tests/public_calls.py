"""Every public function that takes pixels or numbers, as a call on one image."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

import corrfilt as cf
from helpers import texture

SIDE = 16
IMAGE = texture(np.random.default_rng(0), (SIDE, SIDE)) / 255
PATCH = IMAGE[3:9, 4:11]
LABELS = ["a", "a", "b", "b"]


def views(image):
    return [image, image[::-1], image[:, ::-1], image[::-1, ::-1]]


@cache
def trained(name):
    if name == "Detector":
        return cf.Detector().fit([PATCH])
    if name == "Filter":
        return cf.filters.mace(views(IMAGE))
    if name == "ARField":
        return cf.fields.ARField((0.8, 0.7), noise_variance=1)
    if name == "Circulant":
        return cf.linalg.optimal_circulant(0.5 ** np.arange(SIDE))
    return getattr(cf, name)().fit(views(IMAGE), LABELS)


class Call(NamedTuple):
    name: str
    arguments: Callable
    """Makes the positional arguments from an image."""

    def parameters(self):
        """The annotation of each parameter that `arguments` leaves open."""
        owner, _, method = self.name.rpartition(".")
        function = getattr(cf, owner) if method == "fit" and owner != "fields" else self._function()
        given = 0 if inspect.isclass(function) and method == "fit" else len(self.arguments(IMAGE))
        parameters = list(inspect.signature(function).parameters.values())[given:]
        return {parameter.name: str(parameter.annotation) for parameter in parameters}

    def __call__(self, image, **options):
        owner, _, method = self.name.rpartition(".")
        if method == "fit" and owner != "fields":
            return getattr(cf, owner)(**options).fit(*self.arguments(image))
        return self._function()(*self.arguments(image), **options)

    def _function(self):
        owner, _, method = self.name.rpartition(".")
        if not owner or owner.islower():
            return getattr(getattr(cf, owner) if owner else cf, method)
        model = trained(owner)
        # A copy through pickle would be slow, and methods replace attributes but never change them.
        twin = object.__new__(type(model))
        vars(twin).update(vars(model))
        return getattr(twin, method)


def _calls(names, arguments):
    return [Call(name, arguments) for name in names.split()]


def _symmetric(image):
    """In the image's own memory, if that is symmetric."""
    if image.ndim != 2 or image.shape[0] != image.shape[1] or np.array_equal(image, image.T):
        return image
    return np.maximum(image, image.T)


_DESIGNS = "mace sdf mvsdf otsdf minace umace mach asef mosse reduce_scatter split_mace"
_RECOGNIZERS = " ".join(
    f"{model}.{method}"
    for model in ("FilterClassifier", "Eigenfaces", "PulseSignature")
    for method in ("classify", "predict", "decision_function")
)
SEARCH_IN_MASK = Call("Detector.detect", lambda x: (IMAGE, 0, None, None, 0.2, x))
CALLS = [
    *_calls("correlate match_template", lambda x: (x, PATCH)),
    *_calls("correlate match_template", lambda x: (np.tile(IMAGE, (2, 2)), x)),
    *_calls("register", lambda x: (x, x[::-1])),
    *_calls("find_peaks psr pce gradient_features", lambda x: (x,)),
    *_calls("evaluate", lambda x: (trained("Detector").detect(IMAGE), x[:, :4])),
    *_calls(" ".join(f"filters.{name}" for name in _DESIGNS.split()), lambda x: (views(x),)),
    *_calls("filters.mmcf", lambda x: (views(x), [1, 1, 0, 0])),
    *_calls("Filter.correlate Filter.plane", lambda x: (x,)),
    *_calls("Filter.statistics Filter.energies", lambda x: ([x],)),
    *_calls("fields.fit fields.denoise fields.denoise_with_report", lambda x: (x,)),
    *_calls("ARField.wiener_filter ARField.wiener_error Circulant.solve", lambda x: (x,)),
    *_calls("ARField.correlation", lambda x: (x[:, :2],)),
    *_calls("ARField.simulate ARField.spectrum", lambda x: (x.shape,)),
    *_calls("ARField.wiener_weights ARField.intervals", lambda _: ()),
    *_calls("linalg.eigh linalg.starts linalg.newton_pairs", lambda x: (_symmetric(x),)),
    *_calls("linalg.newton", lambda x: (_symmetric(x), np.ones(len(x)))),
    *_calls("linalg.optimal_circulant linalg.superoptimal_circulant", lambda x: (_symmetric(x),)),
    *_calls("pulse.images pulse.first_firing pulse.signature", lambda x: (x,)),
    *_calls("pulse.salient_points pulse.features", lambda x: (x,)),
    *_calls("pulse.signatures", lambda x: (views(x),)),
    *_calls("Detector.fit Detector.update", lambda x: ([x],)),
    *_calls("Detector.fit", lambda x: ([IMAGE], None, None, [x])),
    *_calls("Detector.fit_scenes Detector.update_scenes", lambda x: ([x], [[(3, 2, 9, 9)]])),
    *_calls("Detector.detect Detector.score_map QCF.score_map", lambda x: (x,)),
    *_calls("Detector.detect", lambda x: (x, 0, None, None, 0.2, None, (-20, 20))),
    SEARCH_IN_MASK,
    *_calls("Detector.detect_sequence", lambda x: ([x, x],)),
    *_calls("FilterClassifier.fit Eigenfaces.fit PulseSignature.fit", lambda x: (views(x), LABELS)),
    *_calls("QCF.fit QCF.partial_fit Eigenfaces.enroll", lambda x: (views(x), LABELS)),
    *_calls(_RECOGNIZERS + " QCF.predict QCF.decision_function", lambda x: ([x],)),
    *_calls("FilterClassifier.threshold", lambda _: ()),
    *_calls("FilterClassifier.verify", lambda x: ([x], "a")),
    *_calls("FilterClassifier.prefiltered", lambda x: (x,)),
    *_calls("Eigenfaces.transform PulseSignature.transform", lambda x: ([x],)),
    *_calls("Eigenfaces.reconstruct Eigenfaces.face_space_distance", lambda x: ([x],)),
    *_calls("Eigenfaces.inverse_transform", lambda x: (x[:, :3],)),
]


def numbers_in(result):
    """All the numbers that a result holds, in one row."""
    if dataclasses.is_dataclass(result) or hasattr(result, "__dict__"):
        result = [value for name, value in vars(result).items() if not name.startswith("_")]
    if isinstance(result, list | tuple):
        return np.concatenate([[], *map(numbers_in, result)])
    array = np.asarray(result)
    return array.astype(float).ravel() if array.dtype.kind in "biuf" else np.empty(0)


def outcome(call, image, **options):
    """The numbers that a call gives, or its refusal."""
    try:
        result = call(image, **options)
        if inspect.isgenerator(result):
            result = [found for _, found in result]
    except (ValueError, cf.linalg.ConvergenceError) as error:
        return error
    return numbers_in(result.__getstate__() if isinstance(result, cf.fields.ARField) else result)
