"""What `train` and `update` learn from: finds it, reads it, and names it in errors."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corrfilt as cf

from ._boxed_scenes import BoxedFiles
from ._examples import labels_by_file, masks_by_file
from ._paths import check_not_an_image, check_outputs, classes_by_file, image_files
from ._terminal import with_progress

if TYPE_CHECKING:
    from .._types import Array

BoxesOption = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Boxes: CSV of image,x,y,width,height,label, or COCO JSON."),
]
MasksOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="A mask for each example, with its name: white on the object."
    ),
]


def teach(
    detector: "cf.Detector",
    output: Path,
    *,
    examples: list[Path] | None,
    boxes: Path | None,
    masks: Path | None,
    background: list[Path] | None,
    label: str,
    renamed: Callable[[str], Any] | None = None,
) -> list[Path]:
    """Fits, or updates with labels that are `renamed`. Returns the background's files."""
    others = image_files(background or [])
    rename = renamed or str
    # What Python warns of is reported later, with the files' names.
    warnings.filterwarnings("ignore", "background image")
    if boxes is not None:
        if masks is not None:
            raise ValueError("--masks is for examples that are cropped, not for --boxes")
        boxed = BoxedFiles(boxes, examples)
        _check(output, [boxes, *boxed.rows, *others])
        scenes, negatives = boxed.read(label), _read(others)
        with _names(
            [scene.name for scene in scenes], others, [scene.box_names for scene in scenes]
        ):
            (detector.update_scenes if renamed else detector.fit_scenes)(
                [scene.pixels for scene in scenes],
                [scene.boxes for scene in scenes],
                [list(map(rename, scene.labels)) for scene in scenes],
                negatives,
            )
        return others

    mask_files = image_files([masks]) if masks else []
    given = labels_by_file(examples or [], background or [], [*others, *mask_files], label)
    outlines = list(masks_by_file(list(given), mask_files).values()) if masks else []
    _check(output, [*given, *others, *mask_files])
    images, negatives, shapes = _read(list(given)), _read(others), _read(outlines)
    with _names(list(given), others):
        learn = detector.update if renamed else detector.fit
        learn(images, list(map(rename, given.values())), negatives, shapes or None)
    return others


@contextmanager
def chips_and_classes(
    output: Path, examples: list[Path] | None, boxes: Path | None, label: str
) -> Iterator[tuple[list["Array"], list[str]]]:
    """For a model that classifies, which is to be trained inside."""
    if boxes is None:
        given = classes_by_file(examples or [])
        _check(output, list(given))
        chips, labels, names = _read(list(given)), list(given.values()), list(map(str, given))
    else:
        boxed = BoxedFiles(boxes, examples)
        _check(output, [boxes, *boxed.rows])
        scenes = boxed.read(label)
        chips = [chip for scene in scenes for chip in scene.chips()]
        labels = [name for scene in scenes for name in scene.labels]
        names = [name for scene in scenes for name in scene.box_names]
    with _names(names, []):
        yield chips, labels


def _check(output: Path, inputs: list[Path]) -> None:
    check_not_an_image(output)
    check_outputs([output], inputs)


def _read(files: list[Path]) -> list["Array"]:
    return [cf.read_image(file) for file in with_progress(files, "Reading")]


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
