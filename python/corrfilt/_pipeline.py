"""Keeps jobs running ahead of whoever takes their results, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple, Protocol
lazy from concurrent.futures import ThreadPoolExecutor

from . import _core

_MOST_BYTES = 96 << 20


class Pending(Protocol):
    """A future of ours or of Dask's."""

    def done(self) -> bool: ...
    def result(self) -> Any: ...


class Room(NamedTuple):
    jobs: int
    size: int
    """In bytes. Two jobs always have room."""


def in_order[Tag](
    started: Iterable[tuple[Tag, Pending, int]], room: Room
) -> Generator[tuple[Tag, Pending]]:
    """Takes jobs, each with the bytes that it holds, only as far ahead as there is room.

    If `started` fails, the earlier jobs still come out.
    """
    queue: deque[tuple[Tag, Pending, int]] = deque()
    held, failure = 0, None
    try:
        for job in started:
            queue.append(job)
            held += job[2]
            del job
            while queue and (
                len(queue) > room.jobs
                or (len(queue) > 1 and held > room.size)
                or queue[0][1].done()
            ):
                held -= queue[0][2]
                yield queue.popleft()[:2]
    except Exception as error:
        failure = error
    while queue:
        yield queue.popleft()[:2]
    if failure:
        raise failure


def side_by_side[Tag](
    jobs: Iterable[tuple[Tag, Callable[[], Any], int]], most: int | None = None
) -> Generator[tuple[Tag, Pending]]:
    """Runs the jobs, `most` at once, while this thread fetches more. They share out its threads."""
    threads = _core.get_num_threads()
    workers = min(threads, most or threads)
    pool = ThreadPoolExecutor(workers, "corrfilt")
    busy = [None]  # An entry for each unfinished job, and one for the fetching.

    def run(work: Callable[[], Any]) -> Any:
        try:
            return _core.call_with_threads(threads // min(len(busy), workers), work)
        finally:
            busy.pop()

    def start() -> Generator[tuple[Tag, Pending, int]]:
        for tag, work, size in jobs:
            busy.append(None)
            yield tag, pool.submit(run, work), size
            del tag, work
        busy.pop()

    try:
        yield from in_order(start(), Room(workers + 1, _MOST_BYTES))
    finally:
        pool.shutdown(cancel_futures=True)
