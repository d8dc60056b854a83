"""One kind of error for a file that cannot be decoded, whichever library tried."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UnreadableError(ValueError):
    """Its message names the file."""


@contextmanager
def reading(file: Path, kind: str = "an image") -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError, MemoryError, UnreadableError):
        raise
    except Exception as error:  # Each decoder has exceptions of its own.
        raise UnreadableError(f"cannot read {file} as {kind}: {error}") from error
