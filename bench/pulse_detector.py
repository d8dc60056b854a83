"""The detector on pulse features, beside the one on gradients."""

from argparse import Namespace
from functools import partial

import numpy as np

import corrfilt as cf
from accuracy import draws
from inputs import Table, scene
from timing import milliseconds, race


def pulse_cars(options: Namespace) -> Table:
    if options.data is None:
        yield ["Left out: pass --data with the folder that holds cars/"]
        return
    yield ["features", "AP", "F1", "ms for 1920 x 1080"]
    folder = options.data / "cars"
    chips = np.array(list(map(cf.read_image, sorted((folder / "examples").glob("*.png")))))
    scenes = {path.name: cf.read_image(path) for path in (folder / "scenes").glob("*.png")}
    truth = cf.read_boxes(folder / "scenes.csv")

    def scored(detector: cf.Detector, threshold: float | None) -> cf.Evaluation:
        found = {name: detector.detect(pixels, threshold) for name, pixels in scenes.items()}
        return cf.evaluate(found, truth, rule="centre")

    for features in ("gradients", "pulse"):
        detectors = [cf.Detector(features=features).fit(chips[i]) for i in draws(len(chips), 5, 10)]
        scores = [(scored(d, -np.inf).average_precision, scored(d, None).f1) for d in detectors]
        (taken,) = race({"corrfilt": partial(detectors[0].detect, scene(1080, 1920))}).values()
        yield [features, *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)), milliseconds(taken)]
