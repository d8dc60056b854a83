"""The detector on small infrared targets, and on a thermal sequence with updates."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

import corrfilt as cf
from inputs import Table
from timing import seconds

MISSING = ["Left out: pass --data with the folder that holds infrared/ and thermal/"]
SLACK = 2


def scenes_of(folder: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    table = cf.read_boxes(folder.with_suffix(".csv"))
    files = sorted(folder.iterdir())
    return list(map(cf.read_image, files)), [table.boxes[table.images == f.name] for f in files]


def inside(found: np.ndarray, boxes: np.ndarray, slack: float = 0) -> np.ndarray:
    """(found, boxes): whether a detection's centre is in a box."""
    centres = found[:, None, :2] + found[:, None, 2:] / 2
    return np.all(
        abs(centres - boxes[:, :2] - boxes[:, 2:] / 2) <= boxes[:, 2:] / 2 + slack, axis=2
    )


def scored(
    detector: cf.Detector, scenes: list[np.ndarray], truth: list[np.ndarray], **options: float
) -> cf.Evaluation:
    """A detection whose centre is within SLACK of a box takes that box's place."""
    detections = [detector.detect(scene, **options) for scene in scenes]
    for found, boxes in zip(detections, truth, strict=True):
        hits = inside(found.boxes, boxes, SLACK)
        found.boxes[hits.any(axis=1)] = boxes[hits.argmax(axis=1)][hits.any(axis=1)]
    return cf.evaluate(detections, truth, min_overlap=0.99)


def with_hot_pixel(scene: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Near the corner that is furthest from the targets."""
    corners = np.array([(x, y) for x in (5, scene.shape[1] - 6) for y in (5, len(scene) - 6)])
    x, y = corners[abs(corners[:, None] - boxes[:, :2]).max(axis=2).min(axis=1).argmax()]
    hot = scene.astype(np.uint16)
    hot[y, x] = 65535
    return hot


def empty_halves(scenes: list[np.ndarray], truth: list[np.ndarray]) -> list[np.ndarray]:
    """Each scene's largest part to one side of all of its targets."""
    crops = []
    for scene, boxes in zip(scenes, truth, strict=True):
        left, top = np.maximum(boxes[:, :2].min(axis=0) - 8, 0).astype(int)
        right, bottom = (boxes[:, :2] + boxes[:, 2:] + 8).max(axis=0).astype(int)
        crops.append(
            max(scene[:top], scene[bottom:], scene[:, :left], scene[:, right:], key=np.size)
        )
    return crops


def infrared(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "`method`",
        "chosen",
        "AP",
        "F1",
        "recall",
        "with a hot pixel",
        "false alarms in a crop without a target",
        "`fit_scenes`, s",
    ]
    train, (scenes, truth) = (scenes_of(options.data / "infrared" / x) for x in ("train", "test"))
    hot = list(map(with_hot_pixel, scenes, truth, strict=True))
    for method in ("auto", "quadratic"):
        detector = cf.Detector(method)
        taken = seconds(partial(detector.fit_scenes, *train))
        template, usual = detector.labels_[0].templates[0], scored(detector, scenes, truth)
        yield [
            method,
            f"{template.method}, by the {template.normalization}",
            f"{scored(detector, scenes, truth, threshold=-np.inf).average_precision:.3f}",
            *(f"{x:.3f}" for x in (usual.f1, usual.recall, scored(detector, hot, truth).recall)),
            f"{np.mean([len(detector.detect(crop)) for crop in empty_halves(scenes, truth)]):.2f}",
            f"{taken:.1f}",
        ]


def thermal(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "`method`",
        "given",
        "hit rate, frozen",
        "updated",
        "then on frames 0 to 59",
        "those, at the threshold",
        "clusters",
        "an update, ms",
    ]
    frames, truth = scenes_of(options.data / "thermal" / "frames")

    def hit(detector: cf.Detector, i: int, threshold: float | None = -np.inf) -> bool:
        return inside(detector.detect(frames[i], threshold, max_detections=1).boxes, truth[i]).any()

    def crop(i: int) -> np.ndarray:
        x, y, width, height = truth[i][0].round().astype(int)
        return frames[i][y : y + height, x : x + width]

    for method, given in np.ndindex(2, 2):
        detector = cf.Detector(("auto", "quadratic")[method])
        if given:
            detector.fit(map(crop, range(20)))
        else:
            detector.fit_scenes(frames[:20], truth[:20])
        frozen = np.mean([hit(detector, i) for i in range(20, len(frames)) if i % 10])
        hits, times = [], []
        for i in range(20, len(frames)):
            if i % 10:
                hits.append(hit(detector, i))
            elif given:
                times.append(seconds(partial(detector.update, [crop(i)])))
            else:
                times.append(seconds(partial(detector.update_scenes, [frames[i]], [truth[i]])))
        early = (np.mean([hit(detector, i, least) for i in range(60)]) for least in (-np.inf, None))
        yield [
            detector.method,
            ("scenes", "crops")[given],
            *(f"{rate:.3f}" for rate in (frozen, np.mean(hits), *early)),
            str(detector.labels_[0].templates[-1].cluster + 1),
            f"{1e3 * np.mean(times):.0f}",
        ]
