"""The files that the paths on a command line stand for."""

import os
from collections.abc import Iterable
from pathlib import Path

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
