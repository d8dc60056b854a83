"""Writes a table of detections while they are being found."""

import contextlib
import sys
from pathlib import Path
from typing import BinaryIO, Self

from . import _core
from ._detections import Detections, table_header, table_rows
from ._types import FilePath


class TableWriter:
    """Writes a table of detections, scene by scene. Use it in a `with` block.

    Each `write` reaches the file at once, so a run that is interrupted keeps what it found. An
    older file stays until there is a row to replace it with, or the block ends without an error.

    Args:
        path: The CSV file, or None for standard output.
        frames: Whether the table has the column `frame`.
    """

    def __init__(self, path: FilePath | None, *, frames: bool = True) -> None:
        self._path = None if path is None else Path(path)
        self._frames = frames
        self._file: BinaryIO | None = None
        self._is_regular = False

    def write(self, found: Detections, image: FilePath = "", frame: int = 0) -> None:
        """Add a row for each detection, with this image name and frame number."""
        if len(found):
            self._put(table_rows(found, str(image), frame if self._frames else None))

    def close(self) -> None:
        """End the table. If nothing was found, it holds only its header."""
        if self._file is None:
            self._put(b"")
        self._let_go()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            with contextlib.suppress(OSError):
                self._let_go()

    def _put(self, rows: bytes) -> None:
        path = self._path
        contents = table_header(self._frames) + rows if self._file is None else rows
        if self._file is None and path and (path.is_file() or not path.exists()):
            # A link such as /dev/stdout would go on leading to the file that is replaced.
            target = path.resolve()
            _core.write_file(path, contents)
            self._file, self._is_regular = target.open("ab", buffering=0), True
        elif self._file is not None and self._is_regular:
            _append(self._file, contents)
        else:
            self._file = self._file or (path.open("wb") if path else sys.stdout.buffer)
            self._file.write(contents)
            self._file.flush()

    def _let_go(self) -> None:
        if self._file is not None and self._path is not None:
            self._file.close()


def _append(file: BinaryIO, contents: bytes) -> None:
    """All of it or, if the disk is full, none."""
    length, rest = file.tell(), memoryview(contents)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except OSError as error:
        file.truncate(length)
        file.seek(length)
        raise OSError(error.errno, error.strerror, str(file.name)) from None
