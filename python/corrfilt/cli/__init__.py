"""The command line. Results go to standard output or a file, and messages to standard error."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import corrfilt

from . import _classify, _demo, _denoise, _detect, _evaluate, _reports, _train, _update
from ._terminal import explain, say

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    _train.train,
    _update.update,
    _detect.detect,
    _classify.classify,
    _evaluate.evaluate,
    _denoise.denoise,
    _reports.info,
    _reports.validate,
    _demo.demo,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"corrfilt {corrfilt.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Learn an object from a few examples and find it in large images."""


def main(arguments: list[str] | None = None) -> None:
    # Our own threads share out the large products, and OpenBLAS's idle ones would spin on our cores
    # for the first tenth of a second after NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        # At exit Python would search every module for garbage, which takes longer than a scan.
        atexit.register(gc.freeze)
    words = sys.argv[1:] if arguments is None else arguments
    try:
        sys.exit(app(words or ["--help"], prog_name="corrfilt", standalone_mode=False) or 0)
    except typer.TyperException as error:
        say(f"Error: {error.format_message()} Try --help.")
        sys.exit(2)
    except (ValueError, OSError, MemoryError, ImportError) as error:
        say(f"Error: {explain(error)}")
        sys.exit(1)
