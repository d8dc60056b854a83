import warnings
from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

import typer

import corrfilt as cf

from ._examples import boxes_by_scene, labels_by_file
from ._paths import check_not_an_image, check_outputs, image_files
from ._terminal import with_progress
from ._train import file_names, summarize


def update(
    model: Annotated[Path, typer.Argument(help="A detector's model, which is replaced.")],
    examples: Annotated[
        list[Path] | None,
        typer.Argument(help="New examples or scenes, as for `train`.", show_default=False),
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Images without the object, such as false alarms."),
    ] = None,
    boxes: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="A table of boxes: image,x,y,width,height,label."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="For examples that have no other; the model's only one.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Write this, and keep the old model."),
    ] = None,
) -> None:
    """Teach a detector more examples or false alarms, without the earlier ones."""
    if boxes is None and not examples and not background:
        raise ValueError("give some examples, a table with --boxes, or images with --background")
    detector, others = cf.Detector._load(model), image_files(background or [])
    known = [learned.name for learned in detector.labels_]
    default = label or (str(known[0]) if len(known) == 1 else "")
    given: dict[Path, Any] = {}
    if boxes is not None:
        given = boxes_by_scene(boxes, examples, default)
    elif examples:
        given = labels_by_file(examples, background or [], others, default)
    files, output = list(given), output or model
    check_not_an_image(output)
    check_outputs([output], [*files, *others, *([boxes] if boxes else [])])

    images = [cf.read_image(file) for file in with_progress([*files, *others], "Reading")]
    shown, negatives = images[: len(files)], images[len(files) :]
    warnings.filterwarnings("ignore", "background image")
    with file_names(files, others):
        if boxes is None:
            detector.update(shown, [_label(name, known) for name in given.values()], negatives)
        else:
            places = [own for own, _ in given.values()]
            names = [[_label(name, known) for name in own] for _, own in given.values()]
            detector.update_scenes(shown, places, names, negatives)
    detector.save(output)
    summarize(detector, others, output)


def _label(text: str, known: list[Any]) -> Any:
    """One of the model's labels in any letter case, or a new one of their type."""
    if not text:
        raise ValueError(f"the model has {len(known)} labels, so name the examples' with --label")
    for fold in (str, lambda name: normalize("NFC", name).casefold()):
        if len(same := [name for name in known if fold(str(name)) == fold(text)]) == 1:
            return same[0]
    return int(text) if isinstance(known[0], int) and text.isdecimal() else text
