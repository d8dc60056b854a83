"""Checks outputs before the long work starts, and writes them after it."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from .. import _core
from .._frames import SCENE_SUFFIXES


def write_result(contents: bytes, output: Path | None) -> None:
    """To standard output if there is no file."""
    if output:
        _core.write_file(output, contents)
    else:
        sys.stdout.buffer.write(contents)
        sys.stdout.buffer.flush()


def check_table_or_model(output: Path | None, inputs: Iterable[Path]) -> None:
    """Also refuses an image's name, since `-o scenes/*` takes the first scene for the output."""
    if output is None:
        return
    if output.suffix.lower() in SCENE_SUFFIXES:
        raise ValueError(f"{output} is named like an image or video, so it cannot be the output")
    check_outputs([output], inputs)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Fails unless each output can be written without replacing an input."""
    identities: set[tuple[int, int]] | None = None
    for output in outputs:
        if output.is_dir():
            raise ValueError(f"{output} is a folder but must be a file to write")
        if not output.parent.is_dir():
            raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
        if not os.access(output if output.exists() else output.parent, os.W_OK):
            raise ValueError(f"cannot write {output}: permission denied")
        if output.is_file():
            identities = identities or {_identity(path) for path in inputs if path.exists()}
            if _identity(output) in identities:
                raise ValueError(f"{output} is an input, and would be replaced; choose another")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
