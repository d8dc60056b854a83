"""What `corrfilt train --model pulse` adds."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from .._types import Array


class _Signature(StrEnum):
    time = "time"
    entropy = "entropy"
    deviation = "deviation"


class _Network(StrEnum):
    scm = "scm"
    icm = "icm"
    pcnn = "pcnn"


def _option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="For --model pulse")


Signature = Annotated[_Signature | None, _option("What each step gives (deviation).")]
Network = Annotated[_Network | None, _option("The neurons' model (scm).")]
Steps = Annotated[int | None, _option("How many the network takes (37).", "N")]
Grid = Annotated[
    tuple[int, int] | None, _option("Parts, with a signature for each (1 1).", "ROWS COLUMNS")
]
DataRange = Annotated[
    tuple[float, float] | None, _option("Black and white, instead of learning them.", "LO HI")
]


def given_settings(
    signature: Signature, network: Network, steps: Steps, data_range: DataRange, grid: Grid = None
) -> dict[str, Any]:
    settings = {
        "kind": signature,
        "model": network,
        "steps": steps,
        "data_range": data_range,
        "grid": grid,
    }
    return {name: value for name, value in settings.items() if value is not None}


def train(
    settings: dict[str, Any], images: list["Array"], labels: list[str], output: Path
) -> tuple[str, float | None]:
    """Saves a model. Returns what it is made of, and its held-out accuracy."""
    from .._signatures import SignatureRecognizer

    model = SignatureRecognizer(**settings).fit(images, labels)
    model.save(output)
    low, high = model.data_range_
    return f"{model.kind} signatures of values {low:g} to {high:g}", model.validation_accuracy_
