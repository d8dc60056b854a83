"""The commands that print a report."""

from collections import Counter
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

import corrfilt as cf

from ._terminal import print_table, say

_Table: TypeAlias = list[tuple[object, ...]]


def info(model: Annotated[Path, typer.Argument(help="A model file.")]) -> None:
    """Describe a model."""
    from .. import _core

    describe = (
        _describe_classifier if _core.model_kind(model) == "classifier" else _describe_detector
    )
    summary, table = describe(model)
    print_table(summary)
    print()
    print_table(table)


def _describe_detector(model: Path) -> tuple[_Table, _Table]:
    detector = cf.Detector._load(model)
    summary: _Table = [
        ("model", "linear detector"),
        ("colour", "all bands" if detector.color else "luminance"),
        ("threshold", f"{detector.threshold_:.3f}"),
    ]
    fields = ("cluster", "width", "height", "features", "cell", "scoring")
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


def _describe_classifier(model: Path) -> tuple[_Table, _Table]:
    from .._classifier import Classifier

    classifier = Classifier._load(model)
    (height, width), accuracy = classifier.size_, classifier.validation_accuracy_
    settings = dict(classifier.settings_)
    summary: _Table = [
        ("model", "filter classifier"),
        ("colour", "all bands" if settings.pop("color") else "luminance"),
        ("width", width),
        ("height", height),
        *((name.replace("_", " "), value) for name, value in settings.items()),
        ("held-out accuracy", "not measured" if accuracy is None else f"{accuracy:.4f}"),
    ]
    filters = Counter(classifier.filters().labels.tolist())
    return summary, [("label", "filters"), *sorted(filters.items())]


def validate() -> None:
    """Check the native core against the NumPy reference."""
    from .._validation import checks

    say(
        f"corrfilt {cf.__version__}, {cf.instruction_set()} kernels, {cf.get_num_threads()} threads"
    )
    results = list(checks())
    rows = [
        (c.name, f"{c.error:.1e}", f"{c.limit:.0e}", "ok" if c.passed else "FAILED")
        for c in results
    ]
    print_table([("function", "error", "limit", "result"), *rows])
    if not all(check.passed for check in results):
        raise typer.Exit(1)
