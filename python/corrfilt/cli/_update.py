from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

import typer

import corrfilt as cf

from ._lessons import BoxesOption, MasksOption, teach
from ._train import summarize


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
    boxes: BoxesOption = None,
    masks: MasksOption = None,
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
    detector = cf.Detector._load(model)
    known = [learned.name for learned in detector.labels_]
    default = label or (str(known[0]) if len(known) == 1 else "")
    output = output or model
    others = teach(
        detector,
        output,
        examples=examples,
        boxes=boxes,
        masks=masks,
        background=background,
        label=default,
        renamed=lambda name: _label(name, known),
    )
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
