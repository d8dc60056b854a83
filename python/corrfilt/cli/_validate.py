"""`corrfilt validate`"""

from argparse import Namespace

from .._runtime import __version__, get_num_threads, instruction_set
from .._validation import checks
from ._terminal import print_table, say


def run(options: Namespace) -> int:
    say(f"corrfilt {__version__}, {instruction_set()} kernels, {get_num_threads()} threads")
    results = list(checks())
    rows = [
        (c.name, f"{c.error:.1e}", f"{c.limit:.0e}", "ok" if c.passed else "FAILED")
        for c in results
    ]
    print_table([("function", "error", "limit", "result"), *rows])
    return int(not all(check.passed for check in results))
