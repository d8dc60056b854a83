"""The files of cropped examples, with their labels and masks."""

from pathlib import Path

from .._image_names import match_names
from ._inputs import image_files


def labels_by_file(
    paths: list[Path], background_paths: list[Path], others: list[Path], default: str
) -> dict[Path, str]:
    # The shell turns --background others/* into one background image and many examples.
    for other in background_paths:
        if other.is_file() and any(
            path.is_file() and path.parent == other.parent for path in paths
        ):
            raise ValueError(
                f"--background {other} lies among the examples; give it a folder of its own"
            )
    # The background or the masks may be one of the training folder's sub-folders.
    excluded = {file.resolve() for file in others}
    labels = {}
    for path in paths:
        for file in image_files([path]):
            if file.resolve() not in excluded:
                folders = file.relative_to(path).parts[:-1]
                labels[file] = folders[0] if folders else default
    if paths and not labels:
        raise ValueError("every example is also given as background or as a mask")
    return labels


def masks_by_file(examples: list[Path], masks: list[Path]) -> dict[Path, Path]:
    """A mask has its example's name, with any suffix."""

    def stem(file: Path) -> str:
        return str(file.absolute().with_suffix(""))

    by_stem: dict[str, list[Path]] = {}
    for mask in masks:
        by_stem.setdefault(stem(mask), []).append(mask)
    matches = match_names(map(stem, examples), by_stem)
    chosen = {}
    for example in examples:
        if stem(example) not in matches:
            raise ValueError(f"there is no mask with the name of {example}")
        named = by_stem[matches[stem(example)]]
        chosen[example], *others = [m for m in named if m.suffix == example.suffix] or named
        if others:
            raise ValueError(f"the mask of {example} could be {named[0]} or {named[1]}")
    return chosen
