"""The command line. Results go to standard output or a file, and messages to standard error.

`_parser.py` has every command's arguments, and loads nothing heavy. The module that is named after
a command has its `run`, which returns the exit status.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from types import ModuleType

from ._parser import parse
from ._terminal import report

_INTERRUPTED = 130  # As a shell reports Ctrl-C.


def main(arguments: list[str] | None = None) -> None:
    """Runs the process's own command line, or else these arguments, and exits."""
    # Our own threads share out the large products, and OpenBLAS's idle ones would spin on our cores
    # for the first tenth of a second after NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command, options = parse(sys.argv[1:] if arguments is None else arguments)
        load = _import_for_good if arguments is None else import_module
        status = load(f"{__name__}._{command}").run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough. Python would complain when it flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except (ValueError, OSError, MemoryError, ImportError) as error:
        report(error)
        status = 1
    sys.exit(status)


def _import_for_good(name: str) -> ModuleType:
    """Searching modules for garbage, as they load and at exit, would take longer than a scan."""
    atexit.register(gc.freeze)  # For the decoders, which load later.
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
