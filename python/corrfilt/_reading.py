"""One kind of error for a file that cannot be decoded, whichever library tried."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn


class UnreadableError(ValueError):
    """Its message names the file."""


@contextmanager
def reading(file: Path, kind: str = "an image") -> Iterator[None]:
    try:
        yield
    except FileNotFoundError, IsADirectoryError, PermissionError, MemoryError, UnreadableError:
        raise
    except Exception as error:  # Each decoder has exceptions of its own.
        raise UnreadableError(f"cannot read {file} as {kind}: {error}") from error


def raising(error: Exception) -> NoReturn:
    raise error


def named(error: Exception, file: str, frame: int) -> Exception:
    """The error, or one like it that tells where it happened."""
    if isinstance(error, UnreadableError) or getattr(error, "filename", None):
        return error
    cause = "there is not enough memory" if isinstance(error, MemoryError) else error
    renamed = ValueError(f"{file}, frame {frame}: {cause}" if frame else f"{file}: {cause}")
    renamed.__cause__ = error
    return renamed
