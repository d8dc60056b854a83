import re
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import corrfilt as cf

from ._paths import check_not_an_image, check_outputs, image_files
from ._terminal import count, say, with_progress


class Kind(StrEnum):
    detector = "detector"


class Features(StrEnum):
    auto = "auto"
    intensity = "intensity"
    gradients = "gradients"


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    examples: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Images cropped to the object, or folders of them, whose sub-folders are labels. "
            "With --boxes: the scenes, if they are not where the table says.",
            show_default=False,
        ),
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Images without the object; near misses help most."),
    ] = None,
    boxes: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="A table of boxes: image,x,y,width,height,label."),
    ] = None,
    label: Annotated[str, typer.Option(help="For examples that have no other.")] = "object",
    model: Annotated[Kind, typer.Option(help="The kind of model.")] = Kind.detector,
    features: Annotated[Features, typer.Option(help="What the filters see.")] = Features.auto,
    color: Annotated[
        bool, typer.Option("--color", help="Keep every band, not just the luminance.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Of the synthetic clutter.")] = 0,
) -> None:
    """Learn from examples, and write a model."""
    others = image_files(background or [])
    chosen: Any = features.value
    detector = cf.Detector(features=chosen, color=color, seed=seed)
    if boxes is not None:
        table = cf.read_boxes(boxes)
        rows = _rows_by_scene(table, boxes, examples)
        files = list(rows)
    elif examples:
        # The shell turns --background others/* into one background image and many examples.
        for path in background or []:
            if path.is_file() and any(e.is_file() and e.parent == path.parent for e in examples):
                raise ValueError(
                    f"--background {path} lies among the examples; give it a folder of its own"
                )
        labels = _labels_by_file(examples, others, label)
        files = list(labels)
    else:
        raise ValueError("give some examples, or a table of boxes with --boxes")
    check_not_an_image(output)
    check_outputs([output], [*files, *others, *([boxes] if boxes else [])])

    images = [cf.read_image(file) for file in with_progress([*files, *others], "Reading")]
    shown, negatives = images[: len(files)], images[len(files) :]
    # What Python warns of is reported below, with the files' names.
    warnings.filterwarnings("ignore", "background image")
    try:
        if boxes is None:
            detector.fit(shown, labels.values(), negatives)
        else:
            names = [[str(name) or label for name in table.labels[r]] for r in rows.values()]
            detector.fit_scenes(shown, [table.boxes[r] for r in rows.values()], names, negatives)
    except ValueError as error:
        raise ValueError(_with_file_names(str(error), files, others)) from None
    detector.save(output)

    for learned in detector.labels_:
        size = f"{learned.templates[0].width} x {learned.templates[0].height}"
        say(f"{learned.name}: {count(learned.examples, 'example')}, {size} pixels")
        for index in learned.ignored_background:
            say(f"{others[index]} seems to hold {learned.name}, and was not used as background")
    say(f"Wrote {output}: {detector.features_} features, threshold {detector.threshold_:.3f}")


def _labels_by_file(paths: list[Path], background: list[Path], default: str) -> dict[Path, str]:
    # The background may be one of the training folder's sub-folders.
    excluded = {file.resolve() for file in background}
    labels = {}
    for path in paths:
        for file in image_files([path]):
            if file.resolve() not in excluded:
                folders = file.relative_to(path).parts[:-1]
                labels[file] = folders[0] if folders else default
    if not labels:
        raise ValueError("every example is also given as background")
    return labels


def _rows_by_scene(
    table: "cf.BoxTable", source: Path, scenes: list[Path] | None
) -> dict[Path, list[int]]:
    from .._image_names import match_names

    if len(table) == 0:
        raise ValueError(f"{source} holds no boxes")
    names = table.images.tolist()
    if scenes:
        given = {str(file.absolute()): file for file in image_files(scenes)}
        files = {name: given[match] for name, match in match_names(names, given).items()}
    else:
        places = (
            (name, folder / name) for name in set(names) for folder in (Path(), source.parent)
        )
        files = {name: file for name, file in places if file.is_file()}
    rows: dict[Path, list[int]] = {}
    for row, name in enumerate(names):
        if name not in files:
            where = "among the scenes given" if scenes else "found; give the folder that holds it"
            raise ValueError(f"{source} names the image {name!r}, which is not {where}")
        rows.setdefault(files[name], []).append(row)
    return rows


def _with_file_names(message: str, shown: list[Path], background: list[Path]) -> str:
    """The core counts images and boxes from 0; here they have names."""
    message = re.sub(r"^box (\d+)", lambda box: f"box {int(box[1]) + 1}", message)
    return re.sub(
        r"\b(example|scene|background image) (\d+)\b",
        lambda image: str((background if " " in image[1] else shown)[int(image[2])]),
        message,
        count=1,
    )
