"""Finds what `train` learns from."""

from pathlib import Path
from typing import TYPE_CHECKING

import corrfilt as cf

from ._paths import image_files

if TYPE_CHECKING:
    from .._types import Array, Floats


def labels_by_file(
    paths: list[Path], background_paths: list[Path], background: list[Path], default: str
) -> dict[Path, str]:
    # The shell turns --background others/* into one background image and many examples.
    for other in background_paths:
        if other.is_file() and any(
            path.is_file() and path.parent == other.parent for path in paths
        ):
            raise ValueError(
                f"--background {other} lies among the examples; give it a folder of its own"
            )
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


def boxes_by_scene(
    source: Path, scenes: list[Path] | None, default: str
) -> dict[Path, tuple["Floats", list[str]]]:
    """Each scene's boxes and their labels."""
    from .._image_names import match_names

    table = cf.read_boxes(source)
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
    return {
        file: (table.boxes[own], [str(label) or default for label in table.labels[own]])
        for file, own in rows.items()
    }


def cut_out(
    paths: list[Path], scenes: list["Array"], boxes: list[tuple["Floats", list[str]]]
) -> tuple[list[Path], list["Array"], list[str]]:
    """For each box: its scene, the whole pixels of it that lie there, and its label."""
    files, chips, labels = [], [], []
    for file, scene, (places, names) in zip(paths, scenes, boxes, strict=True):
        for x, y, width, height in places:
            top, left = round(y), round(x)
            rows = slice(max(top, 0), max(top + round(height), 0))
            chips.append(scene[rows, max(left, 0) : max(left + round(width), 0)])
            if chips[-1].size == 0:
                raise ValueError(f"the box at x = {x:g}, y = {y:g} covers no pixel of {file}")
        files += [file] * len(names)
        labels += names
    return files, chips, labels
