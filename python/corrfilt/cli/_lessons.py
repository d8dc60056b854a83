"""What `train` and `update` learn from: finds it, reads it, and names it in errors."""

import re
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._detector import Detector
from .._images import read_image
from .._types import Array
from ._examples import labels_by_file, masks_by_file
from ._inputs import classes_by_file, image_files
from ._outputs import check_table_or_model
from ._terminal import count, say, with_progress
lazy from ._boxed_scenes import BoxedFiles, BoxedScene


def teach(
    detector: Detector, options: Namespace, renamed: Callable[[str], Any] | None = None
) -> None:
    """Fits, or updates with labels that are `renamed`. Then saves, and tells what was learned."""
    background = image_files(options.background)
    # What Python warns of is told below, with the files' names.
    warnings.filterwarnings("ignore", "background image")
    if options.boxes is None:
        learn = detector.update if renamed else detector.fit
        _learn_from_crops(learn, options, background, renamed or str)
    else:
        learn_scenes = detector.update_scenes if renamed else detector.fit_scenes
        _learn_from_boxes(learn_scenes, options, background, renamed or str)
    detector.save(options.output)

    for learned in detector.labels_:
        first, clusters = learned.templates[0], learned.templates[-1].cluster + 1
        size = f"{first.width} x {first.height} pixels" if clusters == 1 else f"{clusters} clusters"
        masked = ", masked" * any(template.mask is not None for template in learned.templates)
        say(f"{learned.name}: {count(learned.examples, 'example')}, {size}{masked}")
        for index in learned.ignored_background:
            say(f"{background[index]} seems to hold {learned.name}, and was not used as background")
    kind = "" if detector.method_ == "linear" else f"{detector.method_}, "
    say(
        f"Wrote {options.output}: {kind}{detector.features_} features, "
        f"threshold {detector.threshold_:.3f}"
    )


def _learn_from_crops(
    learn: Callable[..., object],
    options: Namespace,
    others: list[Path],
    rename: Callable[[str], Any],
) -> None:
    masks = image_files([options.masks]) if options.masks else []
    given = labels_by_file(options.examples, options.background, [*others, *masks], options.label)
    outlines = list(masks_by_file(list(given), masks).values()) if masks else []
    check_table_or_model(options.output, [*given, *others, *masks])
    images, negatives, shapes = _read(list(given)), _read(others), _read(outlines)
    with _names(list(given), others):
        learn(images, list(map(rename, given.values())), negatives, shapes or None)


def _learn_from_boxes(
    learn: Callable[..., object],
    options: Namespace,
    others: list[Path],
    rename: Callable[[str], Any],
) -> None:
    if options.masks is not None:
        raise ValueError("--masks is for examples that are cropped, not for --boxes")
    scenes, negatives = _boxed_scenes(options, others), _read(others)
    with _names([scene.name for scene in scenes], others, [scene.box_names for scene in scenes]):
        learn(
            [scene.pixels for scene in scenes],
            [scene.boxes for scene in scenes],
            [list(map(rename, scene.labels)) for scene in scenes],
            negatives,
        )


@contextmanager
def chips_and_classes(options: Namespace) -> Iterator[tuple[list[Array], list[str]]]:
    """For a model that classifies, which is to be trained inside."""
    if options.boxes is None:
        given = classes_by_file(options.examples)
        check_table_or_model(options.output, list(given))
        chips, labels, names = _read(list(given)), list(given.values()), list(map(str, given))
    else:
        scenes = _boxed_scenes(options, [])
        chips = [chip for scene in scenes for chip in scene.chips()]
        labels = [name for scene in scenes for name in scene.labels]
        names = [name for scene in scenes for name in scene.box_names]
    with _names(names, []):
        yield chips, labels


def _boxed_scenes(options: Namespace, others: list[Path]) -> list[BoxedScene]:
    boxed = BoxedFiles(options.boxes, options.examples)
    check_table_or_model(options.output, [options.boxes, *boxed.rows, *others])
    return boxed.read(options.label)


def _read(files: list[Path]) -> list[Array]:
    return [read_image(file) for file in with_progress(files, "Reading")]


@contextmanager
def _names(
    shown: Sequence[object], background: list[Path], boxes: Sequence[list[str]] = ()
) -> Iterator[None]:
    """The core's errors count images and boxes from 0; here they have names."""

    def name(match: re.Match[str]) -> str:
        if match["box"]:
            return boxes[int(match["index"])][int(match["box"])]
        return str((background if " " in match["kind"] else shown)[int(match["index"])])

    try:
        yield
    except ValueError as error:
        pattern = (
            r"\b(box (?P<box>\d+) of )?(?P<kind>example|scene|(background )?image) (?P<index>\d+)\b"
        )
        raise ValueError(re.sub(pattern, name, str(error), count=1)) from None
