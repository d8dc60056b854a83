"""Finds the input files, and checks outputs before the long work starts."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from .. import _core
from .._frames import SCENE_SUFFIXES
from .._images import SUFFIXES
from .._listing import ErrorHandler, list_files


def image_files(paths: Iterable[Path]) -> list[Path]:
    """The images that files and folders stand for, each once."""

    return list_files(paths, SUFFIXES, patterns=False)


def scene_files(paths: Iterable[Path], on_error: ErrorHandler | None = None) -> list[Path]:
    """The same with videos and patterns. What cannot be listed goes to any `on_error`."""

    return list_files(paths, SCENE_SUFFIXES, on_error=on_error)


def classes_by_file(paths: Iterable[Path]) -> dict[Path, str]:
    """Each image's class: the sub-folder that it is in, or else its own folder."""
    classes = {}
    for path in paths:
        files = image_files([path])
        folders = [file.relative_to(path).parts[:-1] for file in files]
        for file, inside in zip(files, folders, strict=True):
            if not inside and any(folders):
                raise ValueError(f"{file} lies beside the classes' folders but must be in one")
            classes[file] = inside[0] if inside else Path(os.path.abspath(file)).parent.name  # noqa: PTH100
    return classes


def write_result(contents: bytes, output: Path | None) -> None:
    """To standard output if there is no file."""

    if output:
        _core.write_file(output, contents)
    else:
        sys.stdout.buffer.write(contents)
        sys.stdout.buffer.flush()


def check_not_an_image(output: Path) -> None:
    """`-o scenes/*` would take the first scene for the output."""

    if output.suffix.lower() in SCENE_SUFFIXES:
        raise ValueError(f"{output} is named like an image or video, so it cannot be the output")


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


def picture_paths(scenes: list[Path], folder: Path) -> dict[Path, Path]:
    """A PNG for each scene, in folders like the scenes' own, which are made."""
    places = [Path(os.path.abspath(scene)) for scene in scenes]  # noqa: PTH100 - keeps links' names
    root = os.path.commonpath([place.parent for place in places])
    pictures = [folder / place.relative_to(root).with_suffix(".png") for place in places]
    if len(set(pictures)) < len(pictures):
        pictures = [folder / f"{place.relative_to(root)}.png" for place in places]
    for parent in {picture.parent for picture in pictures}:
        parent.mkdir(parents=True, exist_ok=True)
    return dict(zip(scenes, pictures, strict=True))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
