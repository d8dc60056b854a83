"""Accuracy with default settings, beside OpenCV's matchTemplate."""

from argparse import Namespace
from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage
from skimage import data

import corrfilt as cf
from inputs import Table
from jobs import COINS, LETTERS, count_coins, cut, screen, with_margin

PHOTOGRAPHS = (
    "astronaut", "brick", "camera", "cell", "chelsea", "clock", "coffee", "coins", "grass",
    "gravel", "hubble_deep_field", "immunohistochemistry", "moon", "page", "rocket", "text",
)  # fmt: skip


def opencv_peaks(scene: np.ndarray, templates: Sequence[np.ndarray]) -> cf.Detections:
    """The peaks of the best template's score, on a scene padded for objects at its edge."""
    height, width = templates[0].shape
    margin = np.array([height, width]) // 4
    padded = np.pad(scene, np.c_[margin, margin], "edge")
    plane = np.max([cv2.matchTemplate(padded, t, cv2.TM_CCOEFF_NORMED) for t in templates], axis=0)
    y, x = np.nonzero(plane == cv2.dilate(plane, np.ones((height | 1, width | 1))))
    boxes = np.c_[x - margin[1], y - margin[0], np.tile([width, height], (len(x), 1))]
    return cf.Detections(boxes, plane[y, x], np.full(len(x), ""), np.zeros(len(x)), -np.inf, None)


def draws(population: int, size: int, count: int) -> list[np.ndarray]:
    return [
        np.random.default_rng(seed).choice(population, size, replace=False) for seed in range(count)
    ]


def cars(options: Namespace) -> Table:
    if options.data is None:
        yield ["Left out: pass --data with the folder that holds cars/"]
        return
    folder = options.data / "cars"
    examples, background, scenes = (
        {path.name: cf.read_image(path) for path in sorted((folder / name).glob("*.png"))}
        for name in ("examples", "background", "scenes")
    )
    chips, truth = np.array(list(examples.values())), cf.read_boxes(folder / "scenes.csv")
    photographs = [getattr(data, name)() for name in PHOTOGRAPHS]
    megapixels = sum(image.shape[0] * image.shape[1] for image in photographs) / 1e6

    def scored(found: list[cf.Detections]) -> cf.Evaluation:
        return cf.evaluate(dict(zip(scenes, found, strict=True)), truth, rule="centre")

    def measure(chosen: np.ndarray, others: list[np.ndarray] | None) -> list[float]:
        detector = cf.Detector().fit(chosen, background=others)
        return [
            scored([detector.detect(s, -np.inf) for s in scenes.values()]).average_precision,
            scored([detector.detect(s) for s in scenes.values()]).f1,
            *(
                sum(len(detector.detect(p, false_alarms=rate)) for p in photographs) / megapixels
                for rate in (None, 10)
            ),
            max(
                scored([opencv_peaks(s, templates) for s in scenes.values()]).average_precision
                for templates in (chosen, [chosen.mean(axis=0).astype(np.uint8)])
            ),
        ]

    yield [
        "examples",
        "AP",
        "F1",
        "false alarms per megapixel",
        "when 10 are asked for",
        "OpenCV's AP",
    ]
    others = list(background.values())
    for name, choices, negatives in [
        ("1, mean of 10 draws", draws(len(chips), 1, 10), None),
        ("the first 5", [np.arange(5)], None),
        ("5, mean of 10 draws", draws(len(chips), 5, 10), None),
        ("1 and background, mean of 10 draws", draws(len(chips), 1, 10), others),
        ("5 and background, mean of 10 draws", draws(len(chips), 5, 10), others),
        ("all and background", [np.arange(len(chips))], others),
    ]:
        means = np.mean([measure(chips[choice], negatives) for choice in choices], axis=0)
        yield [
            name,
            *(f"{value:.{digits}f}" for value, digits in zip(means, (3, 3, 2, 1, 2), strict=True)),
        ]


def jobs(_: Namespace) -> Table:
    yield ["job", "result"]
    coins = data.coins()
    padded = np.pad(coins, 20, "edge")

    def equal_crops(boxes: np.ndarray) -> cf.Detector:
        side = boxes[:, 2].max() + 4
        corners = boxes[:, :2] + boxes[:, 2:] // 2 - side // 2 + 20
        return cf.Detector().fit([cut(padded, (x, y, side, side)) for x, y in corners])

    for name, train in {
        "tight crops": lambda boxes: cf.Detector().fit([cut(coins, box) for box in boxes]),
        "crops with a margin of 3": lambda boxes: cf.Detector().fit(
            [cut(coins, box) for box in with_margin(boxes, 3)]
        ),
        "crops of one size": equal_crops,
        "`fit_scenes`": lambda boxes: cf.Detector().fit_scenes([coins], [boxes]),
    }.items():
        counts = np.array(
            [count_coins(train(COINS[three]).detect(coins)) for three in draws(24, 3, 40)]
        )
        passed = ((counts[:, 0] >= 23) & (counts[:, 1] == 0)).sum()
        yield [
            f"coins from 3, {name}",
            f"23 or 24 and nothing else in {passed} of 40 draws; "
            f"{counts[:, 0].mean():.1f} on average",
        ]

    page, letters = data.page()[:150], with_margin(LETTERS, 1)
    precisions = np.array([
        [
            cf.evaluate(found, letters, rule="centre").average_precision
            for found in (
                cf.Detector().fit([cut(page, box)]).detect(page, -np.inf),
                opencv_peaks(page, [cut(page, box)]),
            )
        ]
        for box in letters
    ])  # fmt: skip
    ours, peer = precisions.T
    yield [
        'letter "a", from each of the 17 in turn',
        f"AP {ours.mean():.3f} on average, {ours.min():.3f} at worst; "
        f"OpenCV {peer.mean():.3f}, {peer.min():.3f}",
    ]

    picture, buttons = screen()
    detector = cf.Detector().fit([cut(picture, buttons[0])])
    found = detector.detect(picture)
    result = cf.evaluate(found, buttons)
    yield [
        "one button among 16",
        f"{result.hits} of {len(buttons)} copies and {result.false_alarms} others; "
        f"the next best scores {found.best_rejected_score:.2f}",
    ]

    camera, rng, errors = data.camera().astype(float), np.random.default_rng(0), []
    for side in (16, 32, 64, 128):
        window = np.s_[130 : 130 + side, 230 : 230 + side]
        detector = cf.Detector().fit([camera[window]])
        for shift in rng.uniform(-0.5, 0.5, (25, 2)):
            scene = data.grass().astype(float)
            scene[window] = ndimage.shift(camera, shift)[window]
            errors.append(np.hypot(*(detector.detect(scene).boxes[0, 1::-1] - (130, 230) - shift)))
    yield [
        "a copy at a fractional offset, 16 to 128 pixels",
        f"off by {max(errors):.3f} pixel at worst in {len(errors)} trials",
    ]
