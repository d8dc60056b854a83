"""Training with masks, and with mirror images."""

from argparse import Namespace
from itertools import product

import cv2
import numpy as np

import corrfilt as cf
from accuracy import draws
from inputs import Table
from jobs import cut, cutout, lay, photographs
from timing import versus

KINDS = ("star", "horse", "key", "silhouette", "icon")
CORNERS = [(x, y) for x in (20, 130, 240, 350) for y in (15, 115, 215)]


def opencv_masked(scene: np.ndarray, example: np.ndarray, mask: np.ndarray) -> cf.Detections:
    plane = cv2.matchTemplate(scene, example, cv2.TM_CCOEFF_NORMED, mask=mask.astype("u1"))
    plane[~(abs(plane) <= 1.001)] = 0
    y, x = np.nonzero((plane == cv2.dilate(plane, np.ones((65, 65)))) & (plane > 0))
    boxes = np.c_[x, y, np.tile(example.shape[::-1], (len(x), 1))]
    return cf.Detections(boxes, plane[y, x], np.full(len(x), ""), np.zeros(len(x)), -np.inf, None)


def masks(_: Namespace) -> Table:
    yield ["objects", "examples", "found, masked", "false alarms", "AP", "found, unmasked",
           "false alarms", "AP", "OpenCV's AP, masked"]  # fmt: skip
    (home, *grounds), rng = photographs(), np.random.default_rng(0)
    truth = [[(*corner, 64, 64) for corner in CORNERS]] * len(grounds)
    for variation, count in product((0, 1), (1, 5)):
        results = []
        for kind in KINDS:
            # All examples lie on the same spot of one photograph, as on a workbench.
            shots = [lay(rng, cutout(kind), home, [(230, 130)], variation) for _ in range(count)]
            examples = [cut(shot, (230, 130, 64, 64)) for shot, _ in shots]
            outlines = [mask for _, (mask,) in shots]
            scenes = [lay(rng, cutout(kind), ground, CORNERS, variation)[0] for ground in grounds]
            row = []
            for given in (outlines, None):
                detector = cf.Detector().fit(examples, masks=given)
                usual = cf.evaluate(map(detector.detect, scenes), truth)
                ranked = cf.evaluate([detector.detect(scene, -np.inf) for scene in scenes], truth)
                row += [usual.recall, usual.false_alarms, ranked.average_precision]
            peaks = [opencv_masked(scene, examples[0], outlines[0]) for scene in scenes]
            results.append([*row, cf.evaluate(peaks, truth).average_precision])
        figures = zip(np.mean(results, axis=0), (3, 1, 3, 3, 1, 3, 3), strict=True)
        yield [("copies", "varied")[variation], str(count), *(f"{x:.{n}f}" for x, n in figures)]


def masked_speed(_: Namespace) -> Table:
    yield ["features", "32 x 32", "64 x 64", "128 x 128"]
    scene = cv2.resize(photographs()[1], (1920, 1080))

    def cell(features: str, side: int) -> str:
        example, mask = cutout("star", side)
        detector = cf.Detector(features=features).fit([example], masks=[mask])
        weights = mask.astype("u1")
        return versus({
            "corrfilt": lambda: detector.detect(scene),
            "OpenCV": lambda: cv2.matchTemplate(scene, example, cv2.TM_CCOEFF_NORMED, mask=weights),
        })  # fmt: skip

    for features in ("gradients", "intensity"):
        yield [features, *(cell(features, side) for side in (32, 64, 128))]


def mirror(options: Namespace) -> Table:
    if options.data is None:
        yield ["Left out: pass --data with the folder that holds cars/"]
        return
    yield ["examples", "AP", "F1", "AP with `mirror`", "F1", "filters"]
    folder = options.data / "cars"
    chips = [cf.read_image(path) for path in sorted((folder / "examples").glob("*.png"))]
    scenes = {path.name: cf.read_image(path) for path in (folder / "scenes").glob("*.png")}
    truth = cf.read_boxes(folder / "scenes.csv")

    def scored(detector: cf.Detector, threshold: float | None) -> cf.Evaluation:
        found = {name: detector.detect(scene, threshold) for name, scene in scenes.items()}
        return cf.evaluate(found, truth, rule="centre")

    for count in (1, 5):
        rows = []
        for chosen in draws(len(chips), count, 10):
            row = []
            for both_ways in (False, True):
                detector = cf.Detector(mirror=both_ways).fit([chips[i] for i in chosen])
                row += [scored(detector, -np.inf).average_precision, scored(detector, None).f1]
            rows.append([*row, len(detector.labels_[0].templates)])
        *scores, filters = np.mean(rows, axis=0)
        yield [f"{count}, mean of 10 draws", *(f"{x:.3f}" for x in scores), f"{filters:g}"]
