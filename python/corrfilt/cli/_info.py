"""`corrfilt info`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._models import kind_of, load_plain
from .._types import Array
from ._terminal import print_table
lazy from .._classifier import Classifier
lazy from .._detector import Detector
lazy from .._eigenfaces import FaceRecognizer
lazy from .._qcf import QuadraticFilter
lazy from .._signatures import SignatureRecognizer

type _Table = list[tuple[object, ...]]


def run(options: Namespace) -> int:
    describers: dict[str, Callable[[Any], tuple[_Table, _Table]]] = {
        "detector": _describe_detector,
        "classifier": _describe_classifier,
        "eigenfaces": _describe_eigenfaces,
        "pulse": _describe_signatures,
        "qcf": _describe_qcf,
    }
    kind = kind_of(options.model)
    summary, table = describers[kind](load_plain(kind, options.model))
    print_table(summary)
    print()
    print_table(table)
    return 0


def _describe_detector(detector: Detector) -> tuple[_Table, _Table]:
    summary: _Table = [
        ("model", f"{detector.method_} detector"),
        ("colour", "all bands" if detector.color else "luminance"),
        ("mirror images", "yes" if detector.mirror else "no"),
        ("threshold", f"{detector.threshold_:.3f}"),
    ]
    fields = ("cluster", "width", "height", "features", "cell", "scoring", "normalization")
    rows = [
        (
            label.name,
            label.examples,
            *(getattr(t, name) for name in fields),
            f"{t.example_score:.3f}",
        )
        for label in detector.labels_
        for t in label.templates
    ]
    return summary, [("label", "examples", *fields, "example score"), *rows]


def _describe_classifier(classifier: Classifier) -> tuple[_Table, _Table]:
    settings = dict(classifier.settings_)
    summary: _Table = [
        ("model", "filter classifier"),
        *_describe_images(settings.pop("color"), *classifier.size_),
        *((name.replace("_", " "), value) for name, value in settings.items()),
        _describe_accuracy(classifier.validation_accuracy_),
    ]
    return summary, _count_by_label("filters", classifier.filters().labels)


def _describe_eigenfaces(faces: FaceRecognizer) -> tuple[_Table, _Table]:
    summary: _Table = [
        ("model", "eigenfaces"),
        *_describe_images(faces.color, *faces.size_),
        ("normalize", faces.normalize),
        ("components", faces.n_components_),
        ("share of variance", f"{faces.explained_variance_ratio_.sum():.4f}"),
        _describe_accuracy(faces.validation_accuracy()),
    ]
    return summary, _count_by_label("images", faces.enrolled_)


def _describe_signatures(pulses: SignatureRecognizer) -> tuple[_Table, _Table]:
    low, high = pulses.data_range_
    source = "learned" if pulses.data_range is None else "given"
    summary: _Table = [
        ("model", "pulse signatures"),
        ("network", pulses.model),
        ("signature", pulses.kind),
        ("steps", pulses.steps),
        ("grid", " x ".join(map(str, pulses.grid))),
        ("data range", f"{low:g} to {high:g}, {source}"),
        _describe_accuracy(pulses.validation_accuracy_),
    ]
    return summary, _count_by_label("images", pulses.enrolled_)


def _describe_qcf(qcf: QuadraticFilter) -> tuple[_Table, _Table]:
    summary: _Table = [
        ("model", "quadratic correlation filter"),
        *_describe_images(qcf.color, *qcf.size_),
        *zip(("clutter chips", "target chips"), qcf.class_count_, strict=True),
    ]
    kinds = ["clutter"] * qcf.n_filters + ["target"] * qcf.n_filters
    values = (f"{value:.4f}" for value in qcf.eigenvalues_)
    return summary, [("filter", "eigenvalue"), *zip(kinds, values, strict=True)]


def _count_by_label(things: str, labels: Array) -> _Table:
    return [("label", things), *sorted(Counter(labels.tolist()).items())]


def _describe_images(color: bool, height: int, width: int) -> _Table:
    return [("colour", "all bands" if color else "luminance"), ("width", width), ("height", height)]


def _describe_accuracy(accuracy: float | None) -> tuple[str, str]:
    return "held-out accuracy", "not measured" if accuracy is None else f"{accuracy:.4f}"
