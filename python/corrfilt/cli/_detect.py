from pathlib import Path
from typing import Annotated

import typer

import corrfilt as cf

from ._paths import check_not_an_image, check_outputs, image_files, picture_paths, write_result
from ._terminal import count, report, say, with_progress


def detect(
    model: Annotated[Path, typer.Argument(help="A model from `corrfilt train`.")],
    scenes: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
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
) -> None:
    """Find objects, and write a table of them.

    Its columns are image,x,y,width,height,label,angle,score. A scene that cannot be read is named,
    the rest are done, and the exit status is 1.
    """
    import numpy as np

    from .. import _core
    from .._tables import format_table

    detector, files = cf.Detector._load(model), image_files(scenes)
    overlap = _core.default_max_overlap if max_overlap is None else max_overlap
    settings = (threshold, false_alarms, max_detections, overlap)
    # An empty scene has the settings checked before any file is read.
    applied = detector.detect(np.empty((0, 0)), *settings).threshold
    if draw and score_maps and draw.resolve() == score_maps.resolve():
        raise ValueError("--draw and --score-maps need different folders")
    if output:
        check_not_an_image(output)
    drawings = picture_paths(files, draw) if draw else {}
    maps = picture_paths(files, score_maps) if score_maps else {}
    check_outputs(
        [*([output] if output else []), *drawings.values(), *maps.values()], [model, *files]
    )

    results: dict[Path, cf.Detections] = {}
    for file in with_progress(files, "Scanning"):
        try:
            scene = cf.read_image(file)
            found = results[file] = detector.detect(scene, *settings)
        except (ValueError, OSError) as error:
            report(error, file)
            continue
        if draw or score_maps:
            from .._drawing import as_png, draw_detections, picture_of, picture_of_scores

            if draw:
                picture = picture_of(scene)
                draw_detections(picture, found, [label.name for label in detector.labels_])
                _core.write_file(drawings[file], as_png(picture))
            if score_maps:
                _core.write_file(maps[file], as_png(picture_of_scores(detector.score_map(scene))))

    if results:
        rows = (row for file, found in results.items() for row in found.rows(str(file)))
        write_result(format_table(rows), output)
        _summarize(results, applied)
    if len(results) < len(files):
        raise typer.Exit(1)


def _summarize(results: dict[Path, "cf.Detections"], threshold: float) -> None:
    total = sum(map(len, results.values()))
    objects, scenes = count(total, "object"), count(len(results), "scene")
    say(f"Found {objects} in {scenes} at threshold {threshold:.3f}.")
    rejected = [
        (found.best_rejected_score, file)
        for file, found in results.items()
        if found.best_rejected_score is not None
    ]
    if rejected:
        score, file = max(rejected)
        advice = "" if total else " Try --threshold, --score-maps or more examples."
        say(f"The best rejected score is {score:.3f}, in {file}.{advice}")
    elif not total:
        say("Nothing was rejected either: the scenes may be flat, or smaller than the object.")
