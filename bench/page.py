"""Puts fresh tables into docs/benchmarks.md, where each follows a line with its part's name."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def markdown(rows: Iterable[list[str]]) -> Iterator[str]:
    for index, row in enumerate(rows):
        yield "| " + " | ".join(row) + " |"
        if index == 0:
            yield "|" + "---|" * len(row)


def replace_table(part: str, lines: list[str]) -> None:
    caption = f"<sub>`PARTS={part}`</sub>\n\n"
    table = "".join(f"{line}\n" for line in lines)
    text, count = re.subn(
        re.escape(caption) + r"(?:\|.*\n)+", lambda _: caption + table, PAGE.read_text()
    )
    if count != 1:
        raise ValueError(f"{PAGE.name} has {count} tables for {part} but must have one")
    PAGE.write_text(text)
