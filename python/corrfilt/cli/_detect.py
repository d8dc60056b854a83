"""`corrfilt detect`"""

import sys
from argparse import Namespace
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from .._detect_options import DetectOptions
from .._detections import Detections
from .._detector import Detector
from .._extras import import_extra
from .._frames import frames_in, has_frames
from .._sequences import Results, Scans, past_errors, scan_here
from .._table_writer import TableWriter
from .._windows import Search
from ._inputs import scene_files
from ._masks import read_mask
from ._outputs import check_table_or_model
from ._terminal import Progress, count, report, say
lazy from .._cluster import ClusterScan, connect
lazy from ._pictures import Pictures, write_pictures


def run(options: Namespace) -> int:
    output, draw, score_maps, mask = options.output, options.draw, options.score_maps, options.mask
    given = {name: getattr(options, name) for name in DetectOptions._fields}
    detector = Detector._load(options.model)
    search = Search(detector, DetectOptions(**{k: v for k, v in given.items() if v is not None}))
    detector._margin(search.options)  # Refuses bad options before any scene is read.
    if draw and score_maps and draw.resolve() == score_maps.resolve():
        raise ValueError("--draw and --score-maps need different folders")
    tally = _Tally()
    files = scene_files(options.scenes, tally.fail)
    if not files:
        return 1
    inputs = [options.model, *files, *([mask] if mask else [])]
    check_table_or_model(output, inputs)
    area = read_mask(mask) if mask else None
    stacks = set(filter(has_frames, files))
    drawings = draw and Pictures(draw, files, stacks, inputs)
    maps = score_maps and Pictures(score_maps, files, stacks, inputs)

    with ExitStack() as stack:
        scans = _scans(search, files, area, options.scheduler, stack)
        table = stack.enter_context(TableWriter(output, frames=bool(stacks)))
        progress = stack.enter_context(Progress("Scanning", len(files)))
        places = {str(file): place for place, file in enumerate(files)}
        stack_names = set(map(str, stacks))
        shows_progress = output or not sys.stdout.isatty()  # Rows would run through the bar.

        def recorded() -> Results:
            for frame, found in stack.enter_context(closing(past_errors(scans, tally.fail))):
                table.write(found, frame.image, frame.index)
                is_frame = frame.image in stack_names
                detail = f"frame {frame.index}" * is_frame
                tally.add(found, f"{frame.image}, {detail}" if is_frame else frame.image)
                yield frame, found
                if shows_progress:
                    progress.show(places[frame.image] + 1 - is_frame, detail)

        if drawings or maps:
            write_pictures(recorded(), detector, drawings, maps, tally.fail)
        else:
            deque(recorded(), maxlen=0)
        if not tally.scenes:
            sys.exit(1)  # To return would end the table, in place of an older one.
    tally.summarize("frame" if stacks else "scene")
    return int(tally.failed)


def _scans(
    search: Search, files: list[Path], mask: Any, scheduler: str | None, stack: ExitStack
) -> Scans:
    if scheduler is None:
        return scan_here(search, (frame for file in files for frame in frames_in(file)), mask)

    import_extra("distributed", "dask", "--scheduler")
    cluster = ClusterScan(stack.enter_context(connect(scheduler)), search, mask)
    if not cluster.threads:
        say(f"Waiting for workers to join {scheduler}.")
    return cluster(files)


class _Tally:
    def __init__(self) -> None:
        self.scenes, self.failed = 0, False
        self._objects, self._threshold = 0, 0.0
        self._best_rejected: tuple[float, str] | None = None

    def fail(self, error: Exception) -> None:
        report(error)
        self.failed = True

    def add(self, found: Detections, place: str) -> None:
        self.scenes += 1
        self._objects += len(found)
        self._threshold = found.threshold
        score = found.best_rejected_score
        if score is not None and (self._best_rejected is None or score > self._best_rejected[0]):
            self._best_rejected = score, place

    def summarize(self, noun: str) -> None:
        objects, scenes = count(self._objects, "object"), count(self.scenes, noun)
        say(f"Found {objects} in {scenes} at threshold {self._threshold:.3f}.")
        if self._best_rejected:
            score, place = self._best_rejected
            advice = "" if self._objects else " Try --threshold, --score-maps or more examples."
            say(f"The best rejected score is {score:.3f}, in {place}.{advice}")
        elif not self._objects:
            say("Nothing was rejected either: the scenes may be flat, or smaller than the object.")
