"""How the command line reads its words, lays out its help, and reports wrong usage."""

import argparse
import re
import sys
from collections.abc import Iterable
from typing import NoReturn
lazy from difflib import get_close_matches

from ._terminal import say

_WIDTH = 80
_WRONG_USAGE = 2


class Parser(argparse.ArgumentParser):
    """For a command whose arguments are paths, with options anywhere among them."""

    def __init__(self, prog: str, usage: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog,
            f"{prog} {usage}",
            description,
            epilog,
            formatter_class=_Formatter,
            add_help=False,
            allow_abbrev=False,
        )
        self.add_argument("-h", "--help", action="help", help="Show this help.")
        # Of negative numbers, argparse would take -inf and -3e38 for options.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)

    def read(self, words: list[str]) -> argparse.Namespace:
        options, extras = self.parse_known_intermixed_args(words)
        if unknown := [word.partition("=")[0] for word in extras if word.startswith("-")]:
            self.refuse("option", unknown[0], self._option_string_actions)
        if extras:
            self.error(f"there are too many arguments: {' '.join(extras)}")
        return options

    def refuse(self, kind: str, word: str, known: Iterable[str]) -> NoReturn:
        hints = [f"; perhaps {name}" for name in get_close_matches(word, list(known), 1)]
        self.error(f"there is no {kind} {word}{''.join(hints)}")

    def error(self, message: str) -> NoReturn:
        say(f"Error: {message}. Try {self.prog} --help.")
        sys.exit(_WRONG_USAGE)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # To ask the terminal for its width, argparse would import three compression libraries.
        super().__init__(prog, max_help_position=28, width=_WIDTH)
