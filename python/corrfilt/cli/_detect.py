import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corrfilt as cf

from ._paths import check_not_an_image, check_outputs, scene_files
from ._pictures import Pictures
from ._terminal import Progress, count, explain, say

if TYPE_CHECKING:
    from .._sequences import Scans
    from .._windows import Search


def detect(
    model: Annotated[Path, typer.Argument(help="A model from `corrfilt train`.")],
    scenes: Annotated[
        list[Path], typer.Argument(help="Images, videos, folders of them, or quoted patterns.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="CSV", help="For the table, instead of standard output."
        ),
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the scenes here, with boxes.")
    ] = None,
    score_maps: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the scenes' scores here: black is 0, white 1."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="The least score, instead of the model's. -inf lists every peak."),
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Instead of a threshold: false alarms per megapixel."),
    ] = None,
    max_detections: Annotated[
        int | None, typer.Option(metavar="N", help="Only the best N of each scene.")
    ] = None,
    max_overlap: Annotated[
        float | None,
        typer.Option(help="The intersection over union above which two boxes are one object."),
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="Of the scenes' size, and black where not to search."),
    ] = None,
    angle_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LO HI", help="In degrees counter-clockwise: -180 180 for all."),
    ] = None,
    angle_step: Annotated[
        float | None,
        typer.Option(metavar="DEGREES", help="Between the angles, instead of the model's choice."),
    ] = None,
    scale_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LO HI", help="Sizes to search, as multiples of the examples'."),
    ] = None,
    scale_step: Annotated[
        float | None,
        typer.Option(metavar="RATIO", help="Between the sizes, such as 1.1."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Of a Dask cluster to scan on. Its workers need corrfilt and the same files.",
        ),
    ] = None,
) -> None:
    """Find objects, and write a table of them as they are found.

    Its columns are image,x,y,width,height,label,angle,score, and then frame if there is a video or
    a multi-page file. A scene that cannot be read is named, the rest are done, and the exit status
    is 1.
    """
    from .. import _core
    from .._detect_options import DetectOptions
    from .._frames import has_frames
    from .._reading import named
    from .._sequences import past_errors
    from .._windows import Search
    from ._masks import read_mask

    overlap = _core.default_max_overlap if max_overlap is None else max_overlap
    ranges = angle_range, angle_step, scale_range, scale_step
    detector = cf.Detector._load(model)
    search = Search(
        detector, DetectOptions(threshold, false_alarms, max_detections, overlap, *ranges)
    )
    detector._margin(search.options)  # Refuses bad options before any scene is read.
    if draw and score_maps and draw.resolve() == score_maps.resolve():
        raise ValueError("--draw and --score-maps need different folders")
    if output:
        check_not_an_image(output)
    tally = _Tally()
    files = scene_files(scenes, tally.fail)
    if not files:
        raise typer.Exit(1)
    inputs = [model, *files, *([mask] if mask else [])]
    check_outputs([output] if output else [], inputs)
    area = read_mask(mask) if mask else None
    stacks = set(filter(has_frames, files))
    drawings = draw and Pictures(draw, files, stacks, inputs)
    maps = score_maps and Pictures(score_maps, files, stacks, inputs)

    with ExitStack() as stack:
        scans = _scans(search, files, area, scheduler, stack)
        table = stack.enter_context(cf.TableWriter(output, frames=bool(stacks)))
        progress = stack.enter_context(Progress("Scanning", len(files)))
        places = {str(file): place for place, file in enumerate(files)}
        for frame, found in stack.enter_context(closing(past_errors(scans, tally.fail))):
            table.write(found, frame.image, frame.index)
            is_frame = Path(frame.image) in stacks
            tally.add(found, f"{frame.image}, frame {frame.index}" if is_frame else frame.image)
            try:
                if drawings:
                    drawings.write_boxes(detector, frame, found)
                if maps:
                    maps.write_scores(detector, frame)
            except (ValueError, MemoryError) as error:
                tally.fail(named(error, frame.image, frame.index))
            if output or not sys.stdout.isatty():  # Rows would run through the bar.
                progress.show(places[frame.image] + 1 - is_frame, f"frame {frame.index}" * is_frame)
        if not tally.scenes:
            raise typer.Exit(1)
    tally.summarize("frame" if stacks else "scene")
    if tally.failed:
        raise typer.Exit(1)


def _scans(
    search: "Search", files: list[Path], mask: Any, scheduler: str | None, stack: ExitStack
) -> "Scans":
    from .._frames import frames_in
    from .._sequences import scan_here

    if scheduler is None:
        return scan_here(search, (frame for file in files for frame in frames_in(file)), mask)
    from .._extras import import_extra

    import_extra("distributed", "dask", "--scheduler")
    from .._cluster import ClusterScan, connect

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
        say(f"Error: {explain(error)}")
        self.failed = True

    def add(self, found: "cf.Detections", place: str) -> None:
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
