"""Times contenders against each other in one process."""

import statistics
import time
from collections.abc import Callable, Mapping

Contenders = Mapping[str, Callable[[], object]]

# Long enough for the last contender's idle threads to stop spinning and leave the cores.
SETTLING_SECONDS = 0.012


def race(
    contenders: Contenders, rounds: int = 7, settle: float = SETTLING_SECONDS
) -> dict[str, float]:
    """The median seconds per call of each contender. They take turns, each warm in its turn."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    running = dict(contenders)
    for _ in range(rounds):
        for name, run in running.items():
            time.sleep(settle)
            calls = max(1, min(200, int(0.01 / seconds(run))))
            samples[name] += [statistics.median(seconds(run) for _ in range(calls))]
        # A peer that is far behind another peer cannot turn out the fastest.
        peers = {name: min(samples[name]) for name in running if not name.startswith("corrfilt")}
        for name, best in peers.items():
            if best > 3 * min(peers.values()):
                del running[name]
    return {name: statistics.median(times) for name, times in samples.items()}


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def versus(
    contenders: Contenders,
    rounds: int = 7,
    settle: float = SETTLING_SECONDS,
    repeats: int = 1,
    named: bool = True,
) -> str:
    """A table cell: our milliseconds, the fastest peer's, and the ratio.

    Our call does the peers' job `repeats` times. The fastest of several peers is `named`.
    """
    times = race(contenders, rounds, settle)
    ours = times.pop("corrfilt") / repeats
    peer = min(times, key=times.__getitem__)
    name = f" ({peer})" if named and len(times) > 1 else ""
    return f"{milliseconds(ours)} / {milliseconds(times[peer])}{name} **{times[peer] / ours:.1f}x**"


def milliseconds(time_taken: float) -> str:
    return f"{1e3 * time_taken:.3g}" if time_taken < 1 else f"{1e3 * time_taken:.0f}"
