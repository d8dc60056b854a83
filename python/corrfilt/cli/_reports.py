"""The commands that print a report."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import corrfilt as cf

from ._terminal import print_table, say


class Rule(StrEnum):
    overlap = "overlap"
    centre = "centre"


def evaluate(
    detections: Annotated[Path, typer.Argument(help="A table from `corrfilt detect`.")],
    truth: Annotated[Path, typer.Argument(help="A table of the true boxes.")],
    rule: Annotated[
        Rule,
        typer.Option(
            help="A hit overlaps the true box by --min-overlap, or has its centre "
            "within a quarter of its size."
        ),
    ] = Rule.overlap,
    min_overlap: Annotated[float, typer.Option(help="As intersection over union.")] = 0.5,
) -> None:
    """Score detections against the truth.

    Average precision (AP) wants every peak: detect with --threshold -inf for it.
    """
    found, objects = cf.read_boxes(detections), cf.read_boxes(truth)
    name: Any = rule.value
    result = cf.evaluate(found, objects, rule=name, min_overlap=min_overlap)
    print_table(
        [
            ("AP", f"{result.average_precision:.3f}"),
            ("precision", f"{result.precision:.3f}"),
            ("recall", f"{result.recall:.3f}"),
            ("F1", f"{result.f1:.3f}"),
            ("hits", result.hits),
            ("false alarms", result.false_alarms),
            ("misses", result.misses),
        ]
    )
    if result.hits == 0 and len(found) and len(objects):
        say("Nothing matched: do the two tables give the same image names and labels?")


def info(model: Annotated[Path, typer.Argument(help="A model file.")]) -> None:
    """Describe a model."""
    detector = cf.load(model)
    print_table(
        [
            ("model", "linear detector"),
            ("colour", "all bands" if detector.color else "luminance"),
            ("threshold", f"{detector.threshold_:.3f}"),
        ]
    )
    print()
    rows = [
        (
            label.name,
            label.examples,
            t.width,
            t.height,
            t.features,
            t.cell,
            t.scoring,
            f"{t.example_score:.3f}",
        )
        for label in detector.labels_
        for t in label.templates
    ]
    print_table(
        [
            (
                "label",
                "examples",
                "width",
                "height",
                "features",
                "cell",
                "scoring",
                "example score",
            ),
            *rows,
        ]
    )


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
