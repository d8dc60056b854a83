"""Messages, progress and aligned tables. Names from users' files are shown as plain text."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE_SECONDS = 0.5


def plain(text: object) -> str:
    """With escapes in place of the characters that a terminal would act on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def count(number: int, noun: str) -> str:
    ending = "es" if noun.endswith("s") else "s"
    return f"{number} {noun}{ending * (number != 1)}"


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def report(error: Exception, file: Path) -> None:
    """Says why one file of many was passed over."""
    message = explain(error)
    say(f"Error: {message}" if str(file) in message else f"Error: {file}: {message}")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def with_progress(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Shows a bar on a terminal once the work has turned out to be long."""
    start = time.monotonic()
    for done, item in enumerate(items):
        if sys.stderr.isatty() and time.monotonic() - start > _PATIENCE_SECONDS:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            console = Console(stderr=True, markup=False, highlight=False)
            with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(description, total=len(items), completed=done)
                for rest in items[done:]:
                    yield rest
                    bar.advance(task)
            return
        yield item
