"""Messages, progress and aligned tables. Names from users' files are shown as plain text."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

lazy from rich import console, progress

_PATIENCE_SECONDS = 0.5


def plain(text: object) -> str:
    """With escapes in place of the characters that a terminal would act on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def count(number: int, noun: str) -> str:
    ending = "es" if noun.endswith("s") else "s"
    return f"{number} {noun}{ending * (number != 1)}"


def report(error: Exception, file: Path | None = None) -> None:
    """Says what went wrong, and with which `file` of many unless the error names it."""
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    else:
        cause = "there is not enough memory" if isinstance(error, MemoryError) else str(error)
    say(f"Error: {cause}" if file is None or str(file) in cause else f"Error: {file}: {cause}")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


class Progress:
    """Shows a bar on a terminal once the work has turned out to be long."""

    def __init__(self, description: str, total: int) -> None:
        self._description, self._total = description, total
        self._start = time.monotonic()
        self._bar: Any = None

    def show(self, done: int, detail: str = "") -> None:
        if self._bar is None:
            if time.monotonic() - self._start < _PATIENCE_SECONDS or not sys.stderr.isatty():
                return
            self._bar = progress.Progress(
                *progress.Progress.get_default_columns(),
                progress.MofNCompleteColumn(),
                console=console.Console(stderr=True, markup=False, highlight=False),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task(self._description, total=self._total)
            self._bar.start()
        self._bar.update(self._task, completed=done, description=f"{self._description} {detail}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()


def with_progress[Item](items: Sequence[Item], description: str) -> Iterator[Item]:
    with Progress(description, len(items)) as progress:
        for done, item in enumerate(items):
            progress.show(done)
            yield item
