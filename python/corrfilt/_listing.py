"""The files that paths, folders and patterns stand for."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

type ErrorHandler = Callable[[Exception], object]


def list_files(
    paths: Iterable[Path],
    suffixes: Collection[str],
    *,
    patterns: bool = True,
    on_error: ErrorHandler | None = None,
) -> list[Path]:
    """Each file once. Those of a folder or pattern have one of the suffixes, and 2 is before 10.

    With `on_error`, what cannot be listed goes there and the rest is listed.
    """

    def fail(error: Exception) -> None:
        if on_error is None:
            raise error
        on_error(error)

    def among(entries: Iterable[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
        for entry in entries:
            try:
                if entry.is_dir():
                    # A link may lead back to a folder above it.
                    if (folder := entry.resolve()) not in above:
                        shown = [inner for inner in entry.iterdir() if inner.name[0] != "."]
                        yield from among(shown, (*above, folder))
                elif entry.suffix.lower() in suffixes:
                    yield entry
            except OSError as error:
                fail(error)

    files: dict[Path, Path] = {}
    for path in paths:
        try:
            if patterns and not os.path.lexists(path) and re.search(r"[*?[]", str(path)):
                pattern = os.path.expanduser(path)  # noqa: PTH111 - which keeps an unknown user
                entries = [Path(name) for name in glob.glob(pattern, recursive=True)]  # noqa: PTH207
                found, none = sorted(among(entries), key=_natural_order), "that match"
            elif path.is_dir():
                found, none = sorted(among([path]), key=_natural_order), "in"
            else:
                path.stat()
                found = [path]
        except OSError as error:
            fail(error)
            continue
        if not found:
            fail(ValueError(f"there are no images {none} {path}"))
        for file in found:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def _natural_order(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", str(path).casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], path
