"""The detector: learns objects from examples and finds them in scenes."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_boxes, as_count, as_images, choice
from ._detect_options import DetectOptions, as_mask
from ._detections import Detections
from ._labels import note_on, typed
from ._lazy_arrays import is_lazy
from ._types import Array, FilePath, Floats, Images
lazy from ._frames import Frame
lazy from ._sequences import detect_sequence
lazy from ._windows import detect_lazily

type Name = str | int
type Masks = Iterable[ArrayLike | None]

_FEATURES = ("auto", "intensity", "gradients", "pulse")


@dataclass(frozen=True, eq=False)
class Template:
    """The filter for one cluster of a label's views, at one size."""

    width: int
    """Of the boxes that it reports, in pixels."""
    height: int
    features: str
    """One of "intensity", "gradients" and "pulse"."""
    cell: int
    """The pixels along the side of one feature."""
    scoring: str
    """How a peak gets its final score: "scan", "aligned" or "exact"."""
    example_score: float
    """What an example scores when it is left out of training."""
    kernel: Array = field(repr=False)
    """(rows, columns, channels), in cells. Quadratic filters follow each other, clutter's first."""
    cluster: int
    """Its number within the label. The largest is 0, and those from updates come last."""
    method: str
    """Either "linear" or "quadratic"."""
    normalization: str
    """What the response is divided by: the deviation of its "window" or of its "surround"."""
    mask: Array | None = field(repr=False)
    """(height, width): True on the object, if its examples had masks."""


@dataclass(frozen=True, eq=False)
class Label:
    """What was learned about one kind of object."""

    name: Name
    examples: int
    """How many it was learned from."""
    templates: tuple[Template, ...]
    """One for each cluster and size. A cluster's median size comes before its others."""
    ignored_background: tuple[int, ...]
    """The indices of background images that held this object, and so were not used. Not saved."""


class Detector:
    """Learns objects from examples and finds them in scenes.

    Args:
        method: "linear" correlates with one filter. "quadratic" compares the responses of several
            filters for the object with those of several for clutter. "auto" is linear unless
            quadratic does better in the training scenes.
        features: "gradients" suit objects that vary; "intensity" suits copies, and objects of
            a few pixels. "auto" chooses between those for each label. "pulse" is `pulse.features`.
        color: Keep every band, instead of the luminance.
        seed: The random seed of the synthetic clutter that training compares the object with.
        clusters: The most clusters that each label's views are sorted into, with a filter for each.
            If None, cross-validation chooses the number.
        mirror: Also learn each example with left and right exchanged, in updates too.

    Attributes:
        threshold_: The default threshold: the least score of a detection.
        method_: The method in use, or "mixed" if the filters' differ.
        features_: The features in use, or "mixed".
        labels_: A `Label` for each kind of object, in the order of their first examples.
    """

    threshold_: float
    method_: str
    features_: str
    labels_: tuple[Label, ...]

    def __init__(
        self,
        method: Literal["auto", "linear", "quadratic"] = "auto",
        features: Literal["auto", "intensity", "gradients", "pulse"] = "auto",
        *,
        color: bool = False,
        seed: int = 0,
        clusters: int | None = None,
        mirror: bool = False,
    ) -> None:
        self.method = method
        self.features = features
        self.color = color
        self.seed = seed
        self.clusters = clusters
        self.mirror = mirror
        self._model: _core.Detector | None = None

    def fit(
        self,
        examples: Images,
        labels: Name | Iterable[Name] | None = None,
        background: Images | None = None,
        masks: Masks | None = None,
    ) -> Self:
        """Learn from images that are cropped to the object.

        Args:
            examples: A list of images, of any sizes.
            labels: A string or integer for each example, or one for all; "object" if None.
            background: Images without the object. Look-alikes in them help most.
            masks: For each example, an array of its shape that is true on the object, or None.
                What lies around the object is then ignored. A cut-out's alpha band is its mask.
        """
        images, given = _examples(examples, labels)
        model = self._untrained(given).fit(
            images, list(map(str, given)), _background(background), _masks(masks)
        )
        return self._adopt(model)._warn_of_ignored_background()

    def fit_scenes(
        self,
        scenes: Images,
        boxes: Iterable[ArrayLike],
        labels: Name | Iterable[Name | Iterable[Name]] | None = None,
        background: Images | None = None,
    ) -> Self:
        """Learn from boxes in scenes. Objects that are left unboxed do no harm.

        Args:
            scenes: Whole images.
            boxes: For each scene, an (n, 4) array of x, y, width, height.
            labels: One for all boxes; or, for each scene, one for all of its boxes or one for each.
            background: As for `fit`.
        """
        images, tables, given = _scenes(scenes, boxes, labels)
        texts = [list(map(str, names)) for names in given]
        model = self._untrained([name for names in given for name in names])
        model = model.fit_scenes(images, tables, texts, _background(background))
        return self._adopt(model)._warn_of_ignored_background()

    def update(
        self,
        examples: Images | None = None,
        labels: Name | Iterable[Name] | None = None,
        background: Images | None = None,
        masks: Masks | None = None,
    ) -> Self:
        """Learn more, without the earlier examples. If it fails, the detector is as it was.

        Args:
            examples: Crops, as for `fit`: more views of a known label, or a new label.
            labels: As for `fit`. They may be left out if the detector has only one.
            background: Images that hold false alarms, or that are like the scenes to come.
            masks: As for `fit`.
        """
        images, given = _examples([] if examples is None else examples, labels)
        model = self._ready_for(given).update(
            images, list(map(str, given)), _background(background), _masks(masks)
        )
        return self._adopt(model)._warn_of_ignored_background()

    def update_scenes(
        self,
        scenes: Images,
        boxes: Iterable[ArrayLike],
        labels: Name | Iterable[Name | Iterable[Name]] | None = None,
        background: Images | None = None,
    ) -> Self:
        """Like `update`, but from boxes in scenes. The arguments are those of `fit_scenes`."""
        images, tables, given = _scenes(scenes, boxes, labels)
        texts = [list(map(str, names)) for names in given]
        model = self._ready_for([name for names in given for name in names])
        model = model.update_scenes(images, tables, texts, _background(background))
        return self._adopt(model)._warn_of_ignored_background()

    def detect(
        self,
        scene: ArrayLike,
        threshold: float | None = None,
        false_alarms: float | None = None,
        max_detections: int | None = None,
        max_overlap: float = _core.default_max_overlap,
        mask: ArrayLike | None = None,
        angle_range: tuple[float, float] | None = None,
        angle_step: float | None = None,
        scale_range: tuple[float, float] | None = None,
        scale_step: float | None = None,
    ) -> Detections:
        """Find the objects in a scene. NaN pixels are no data.

        Args:
            scene: An array. A large memory map, a result of `open_image` or anything else that can
                be sliced is read window by window, and a Dask array on the active scheduler.
            threshold: The least score; `threshold_` if None. `-inf` lists every peak.
            false_alarms: Instead of a threshold, the false alarms per megapixel to allow.
            max_detections: Report at most this many, the best.
            max_overlap: Of two boxes with a larger intersection over union, only the better is
                reported, whatever their labels.
            mask: An array of the scene's rows and columns. Only objects whose centre is on a true
                pixel are found.
            angle_range: The angles to search, in degrees counter-clockwise: (-180, 180) for all.
            angle_step: The largest step between scanned angles, in degrees. Chosen if None.
            scale_range: The sizes to search, as multiples of the examples' median size.
            scale_step: The largest ratio between scanned scales, such as 1.1. Chosen if None.
        """
        ranges = angle_range, angle_step, scale_range, scale_step
        options = DetectOptions(threshold, false_alarms, max_detections, max_overlap, *ranges)
        model = self._trained()
        if is_lazy(scene):
            return detect_lazily(self, scene, mask, options)
        return self._detections(model.detect(_scene(scene), as_mask(mask), options.native()))

    def detect_sequence(
        self,
        source: FilePath | Iterable[Any],
        *,
        mask: ArrayLike | None = None,
        on_error: Callable[[Exception], object] | None = None,
        **options: Any,
    ) -> Iterator[tuple[Frame, Detections]]:
        """Yield each frame and its detections, in order. Later frames are scanned meanwhile.

        Args:
            source: A video, multi-page TIFF, folder or pattern, or many of those or of arrays.
            mask: As for `detect`, for every frame.
            on_error: Called with the error of each file that cannot be read or scanned. Without
                it, the errors are raised together after the other files are done.
            options: The other options of `detect`, for every frame.
        """
        return detect_sequence(self, source, mask, DetectOptions(**options), on_error)

    def _margin(self, options: DetectOptions) -> int:
        """The pixels that a window needs around the part that it answers for."""
        return self._trained().margin(options.native())

    def _candidates(
        self,
        pixels: ArrayLike,
        mask: ArrayLike | None,
        origin: tuple[int, int],
        scene: tuple[int, int],
        part: tuple[int, int, int, int],
        options: DetectOptions,
    ) -> Floats:
        """A row for each find in `part`: top, left, rows, columns of a scene of shape `scene`."""
        return self._trained().candidates(
            _scene(pixels), as_mask(mask), origin, scene, part, options.native()
        )

    def _merge(self, candidates: Iterable[Floats], options: DetectOptions) -> Detections:
        return self._detections(self._trained().merge(list(candidates), options.native()))

    def _detections(self, found: _core.Found) -> Detections:
        boxes, scores, labels, angles, applied, rejected = found
        return Detections(boxes, scores, self._names[labels], angles, applied, rejected)

    def score_map(self, scene: ArrayLike, label: Name | None = None) -> Array:
        """For each pixel, the score of an object centred there: of one label, or the best of all.

        The centre is the box's pixel `(height // 2, width // 2)`. The result is float32.
        """
        model = self._trained()
        names = self._names.tolist()
        if label is not None and label not in names:
            raise ValueError(f"label is {label!r} but must be one of {names}")
        index = None if label is None else names.index(label)
        return model.score_map(_scene(scene), index)

    def save(self, path: FilePath) -> None:
        """Write a model file for `load` or C++. An old file is replaced only by a complete one."""
        self._trained().save(path)

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        model = _core.Detector.load(path)
        features, color, seed, clusters, method, mirror = model.options()
        names: Any = method.name, features.name
        return cls(*names, color=color, seed=seed, clusters=clusters, mirror=mirror)._adopt(model)

    def __repr__(self) -> str:
        return (
            f"Detector(method={self.method!r}, features={self.features!r}, color={self.color}, "
            f"seed={self.seed}, clusters={self.clusters}, mirror={self.mirror})"
        )

    def __getstate__(self) -> dict[str, Any]:
        derived = ("threshold_", "method_", "features_", "labels_", "_names")
        state = {name: value for name, value in vars(self).items() if name not in derived}
        return state | {"_model": self._model and self._model.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"mirror": False} | state)
        if state["_model"] is not None:
            self._adopt(_core.Detector.from_bytes(state["_model"]))

    def _untrained(self, labels: list[Any]) -> _core.Detector:
        method = _core.Method[choice(self.method, "method", _core.Method.__members__)]
        features = _core.Features[choice(self.features, "features", _FEATURES)]
        if not isinstance(self.seed, Integral) or not 0 <= int(self.seed) < 2**64:
            raise ValueError(f"seed is {self.seed!r} but must be an integer from 0 to 2**64 - 1")
        clusters = as_count(self.clusters, "clusters")
        model = _core.Detector(
            features, bool(self.color), self.seed, clusters, method, bool(self.mirror)
        )
        model.metadata = note_on(labels)
        return model

    def _ready_for(self, labels: list[Any]) -> _core.Detector:
        model = self._trained()
        note_on([self.labels_[0].name, *labels])
        return model

    def _adopt(self, model: _core.Detector) -> Self:
        self.labels_ = tuple(
            Label(
                typed([name], model.metadata)[0],
                examples,
                tuple(Template(*fields) for fields in templates),
                tuple(ignored),
            )
            for name, examples, templates, ignored in model.labels()
        )
        self.threshold_ = model.threshold()
        templates = [template for label in self.labels_ for template in label.templates]
        self.method_ = _common({template.method for template in templates})
        self.features_ = _common({template.features for template in templates})
        self._names = np.array([label.name for label in self.labels_])
        self._model = model
        return self

    def _warn_of_ignored_background(self) -> Self:
        for label in self.labels_:
            for index in label.ignored_background:
                message = f"background image {index} seems to hold {label.name!r}, and was not used"
                warnings.warn(message, stacklevel=3)
        return self

    def _trained(self) -> _core.Detector:
        if self._model is None:
            raise ValueError("the detector is not trained; call fit or fit_scenes first")
        return self._model


def _common(kinds: set[str]) -> str:
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _examples(examples: Images, labels: Any) -> tuple[list[Array], list[Any]]:
    images = as_images(examples, "examples")
    given = _for_each(labels, len(images))
    if labels is not None and images and not given:
        raise ValueError("there are 0 labels but there must be one for each example")
    return images, given


def _scenes(
    scenes: Images, boxes: Iterable[ArrayLike], labels: Any
) -> tuple[list[Array], list[Array], list[list[Any]]]:
    images = as_images(scenes, "scenes")
    tables = [as_boxes(table, f"boxes[{i}]") for i, table in enumerate(boxes)]
    by_scene = _for_each(labels, len(tables))
    if labels is not None and len(by_scene) != len(tables):
        raise ValueError(
            f"labels has {len(by_scene)} items but must have one for each of the "
            f"{len(tables)} arrays of boxes"
        )
    return images, tables, [_for_each(names, len(tables[i])) for i, names in enumerate(by_scene)]


def _scene(scene: ArrayLike) -> Array:
    pixels = as_array(scene, "scene")
    if pixels.ndim == 3 and len(pixels) <= 4 and pixels.shape[2] > 32:
        raise ValueError(f"scene has shape {pixels.shape} but must have its bands last")
    return pixels


def _for_each(labels: Any, count: int) -> list[Any]:
    if labels is None:
        return []
    return [labels] * count if np.isscalar(labels) else list(labels)


def _masks(masks: Any) -> list[Array]:
    if isinstance(masks, list | tuple):
        masks = [np.empty((0, 0)) if mask is None else mask for mask in masks]
    return [] if masks is None else as_images(masks, "masks")


def _background(images: Images | None) -> list[Array]:
    return [] if images is None else as_images(images, "background")
