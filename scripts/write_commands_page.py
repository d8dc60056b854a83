"""Writes docs/commands.md from the command line's parser."""

import textwrap
from argparse import SUPPRESS, Action
from collections.abc import Iterator
from pathlib import Path

from corrfilt.cli._parser import COMMANDS, parser_for

PAGE = Path(__file__).resolve().parent.parent / "docs/commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the parser's help. Edit that, not this page. -->

`corrfilt COMMAND --help` prints what this page says of a command, and `corrfilt --version` the
version. Defaults are in parentheses. [Read images and tables](files.md) describes the input files.

Results go to standard output or to `-o`, and messages and progress to standard error. The exit
status is 0 for success, 1 if the work failed wholly or in part, 2 for wrong usage, and 130 after
Ctrl-C. Give a text value that starts with a dash as `--label=-x`."""
EXAMPLES = {
    "train": "[Detectors](train.md), [classifiers](classifier.md#on-the-command-line)",
    "update": "[Correct a detector](train.md#correct-a-detector)",
    "detect": "[Images](detect.md), [angles and sizes](search.md), [videos](large-scenes.md)",
    "classify": "[Classify images](classifier.md#on-the-command-line)",
    "evaluate": "[Boxes](detect.md#measure-the-accuracy), "
    "[classes](classifier.md#on-the-command-line)",
    "denoise": "[Denoise a file](fields.md#denoise-a-file)",
    "info": "[Train a detector](train.md#from-crops-or-boxes)",
    "validate": "[Checking the results](conventions.md#checking-the-results)",
    "demo": "[Install](install.md)",
}


def row(action: Action) -> str:
    if action.choices:
        value = "\\|".join(action.choices)
    elif isinstance(action.metavar, tuple):
        value = " ".join(action.metavar)
    else:
        value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
    spelling = f"{', '.join(action.option_strings)} {value}".strip()
    return f"| `{spelling}` | {action.help % vars(action)} |"


def section(name: str) -> Iterator[str]:
    command = COMMANDS[name]
    yield f"## `{name}`"
    yield f"```text\n{f'corrfilt {name} {command.usage}'.strip()}\n```"
    yield textwrap.fill(f"{command.summary} {command.details}", 100)
    tables: dict[str, list[str]] = {}
    for group in parser_for(name)._action_groups:
        title = f"Option {group.title}" if group.title.startswith("for ") else "Argument"
        for action in group._group_actions:
            if action.help != SUPPRESS and "--help" not in action.option_strings:
                tables.setdefault(title, []).append(row(action))
    for title, rows in tables.items():
        yield "\n".join([f"| {title} | Meaning |", "|---|---|", *rows])


def page() -> str:
    rows = [
        f"| [`{name}`](#{name}) | {command.summary} | {EXAMPLES[name]} |"
        for name, command in COMMANDS.items()
    ]
    contents = "\n".join(["| Command | Purpose | Examples |", "|---|---|---|", *rows])
    sections = [paragraph for name in COMMANDS for paragraph in section(name)]
    return "\n\n".join([INTRODUCTION, contents, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
