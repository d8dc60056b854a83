"""Threads, and what the extension runs on."""

from . import _core
from ._arrays import as_count

__version__ = _core.version()


def set_num_threads(count: int | None) -> None:
    """Set the number of threads for the whole process. Results do not depend on it.

    With None or 0, corrfilt follows OMP_NUM_THREADS and threadpoolctl again.
    """
    _core.set_num_threads(as_count(count, "count") or 0)


def get_num_threads() -> int:
    """The number of threads that a call from this thread would use."""
    return _core.get_num_threads()


def instruction_set() -> str:
    """The vector kernels in use: "avx512", "avx2" or "baseline"."""
    return _core.instruction_set()
