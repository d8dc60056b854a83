"""Searches over angles and scales: their accuracy, their false alarms and their speed."""

import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy import ndimage

import corrfilt as cf
from inputs import Table, copies, faces
from jobs import cut, screen
from parts import PHOTOGRAPHS, clutter, errors, photograph, strew
from timing import versus

CIRCLE = (-180, 180)
CAR_SCALES = (0.8, 2.2)
NO_CARS = ["Left out: pass --data with the folder that holds cars/"]


def images_in(folder: Path) -> dict[str, np.ndarray]:
    return {path.name: cf.read_image(path) for path in sorted(folder.glob("*.png"))}


def objects() -> dict[str, np.ndarray]:
    """None of them is in the clutter."""
    astronaut = photograph("astronaut")

    def shrunk(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)

    drawn, boxes = screen()
    return {
        **{f"a face of {n}": shrunk(astronaut[60:190, 160:290], n, n) for n in (128, 64, 32, 16)},
        "a badge of 48": astronaut[330:378, 140:188],
        "a rocket of 33 x 78": shrunk(astronaut[:260, 360:470], 33, 78),
        "a button of 96 x 32": cut(drawn, boxes[0]).mean(axis=2),
    }


def strewn(example: np.ndarray, seed: int, **ranges: Any) -> tuple[np.ndarray, np.ndarray]:
    """20 copies on clutter of 1920 x 1080, with noise of 5 grey levels, and their poses."""
    rng = np.random.default_rng(seed)
    scene = clutter(rng, 1080, 1920)
    poses = strew(rng, scene, example, 20, **ranges)
    return (scene + rng.normal(0, 5, scene.shape)).round().clip(0, 255).astype(np.uint8), poses


def scaled_cars(options: Namespace) -> Table:
    if options.data is None:
        yield NO_CARS
        return
    folder = options.data / "cars"
    chips = np.array(list(images_in(folder / "examples").values()))
    scenes, truth = images_in(folder / "scaled"), cf.read_boxes(folder / "scaled.csv")

    def measure(chosen: np.ndarray) -> list[float]:
        detector = cf.Detector().fit(chosen)
        every, default = (
            cf.evaluate(
                {n: detector.detect(s, least, scale_range=CAR_SCALES) for n, s in scenes.items()},
                truth,
                rule="centre",
            )
            for least in (-np.inf, None)
        )
        return [every.average_precision, default.f1]

    yield ["examples", "AP", "F1"]
    yield ["the first 50", *(f"{value:.3f}" for value in measure(chips[:50]))]
    for count in (50, 5):
        drawn = [np.random.default_rng(seed).choice(chips, count, False) for seed in range(5)]
        means = np.mean([measure(chosen) for chosen in drawn], axis=0)
        yield [f"{count}, mean of 5 draws", *(f"{value:.3f}" for value in means)]


def turned_copies(_: Namespace) -> Table:
    yield ["example", "features", "found of 100", "false alarms", "worst, pixels", "worst, degrees"]
    for name, example in objects().items():
        detector = cf.Detector().fit([example])
        trials = [strewn(example, seed) for seed in range(5)]
        found = [detector.detect(scene, angle_range=CIRCLE) for scene, _ in trials]
        off = np.vstack(
            [
                errors(f, poses, example.shape[1])
                for f, (_, poses) in zip(found, trials, strict=True)
            ]
        )
        hits = off[off[:, 0] < 3]
        others = sum(map(len, found)) - len(hits)
        worst = (f"{value:.2f}" for value in hits[:, :2].max(axis=0))
        yield [name, detector.features_, str(len(hits)), str(others), *worst]


def backgrounds(data: Path | None) -> Iterator[tuple[str, list[np.ndarray], list[np.ndarray]]]:
    """Kinds of scene without the objects: some to train on, and others."""
    rng = np.random.default_rng(0)
    # Strips of each photograph take turns, so that both halves hold as much of each.
    strips = [
        [image[y : y + 150] for y in range(0, len(image) - 149, 150)]
        for image in map(photograph, PHOTOGRAPHS)
    ]
    pairs = [pair for own in strips for pair in zip(own[::2], own[1::2], strict=False)]
    yield "photographs", *map(list, zip(*map(rng.permutation, pairs), strict=True))
    yield (
        "smooth noise",
        *([ndimage.gaussian_filter(n, 2)] for n in rng.normal(size=(2, 1400, 1400))),
    )
    if data is not None:
        chips = rng.permutation(list(images_in(data / "cars" / "background").values()))
        grids = chips.reshape(2, 25, 10, 40, 100).transpose(0, 1, 3, 2, 4).reshape(2, 1, 1000, 1000)
        yield "UIUC's background chips", *map(list, grids)


def false_alarm_rates(options: Namespace) -> Table:
    """Cells are the rate found over that asked for."""
    searches: dict[str, dict[str, Any]] = {
        "upright": {},
        "30 degrees each way": {"angle_range": (-30, 30)},
        "full circle": {"angle_range": CIRCLE},
        "scales 0.8 to 2.2": {"scale_range": CAR_SCALES},
        "both": {"angle_range": CIRCLE, "scale_range": (0.8, 1.25)},
    }
    models = {"5 faces": faces(40), "5 copies": copies(32), "1 badge": [objects()["a badge of 48"]]}
    yield ["background", "examples", *searches]
    for kind, known, unseen in backgrounds(options.data):
        expected = 30
        rate = expected / sum(image.size / 1e6 for image in unseen)
        for name, examples in models.items():
            detector = cf.Detector().fit(examples, background=known)
            counts = [
                sum(len(detector.detect(image, false_alarms=rate, **ranges)) for image in unseen)
                for ranges in searches.values()
            ]
            yield [kind, name, *(f"{count / expected:.2f}" for count in counts)]


def with_opencv(scene: np.ndarray, example: np.ndarray, pool: ThreadPoolExecutor) -> Callable:
    """Its quickest way: templates that are turned beforehand within their box, and no masks."""
    height, width = example.shape
    templates = [
        cv2.warpAffine(
            example.round().astype(scene.dtype),
            cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1),
            (width, height),
            borderMode=cv2.BORDER_REPLICATE,
        )
        for angle in range(0, 360, 10)
    ]
    workers = cf.get_num_threads()
    planes = [cv2.matchTemplate(scene, templates[0], cv2.TM_CCORR) for _ in range(workers)]

    def share(worker: int) -> tuple[float, tuple[int, int]]:
        return max(
            cv2.minMaxLoc(cv2.matchTemplate(scene, t, cv2.TM_CCOEFF_NORMED, planes[worker]))[1::2]
            for t in templates[worker::workers]
        )

    return lambda: max(pool.map(share, range(workers)))


def full_circle(_: Namespace) -> Table:
    yield ["example", "default features", "time", "on intensities"]
    cv2.setNumThreads(1)  # The pool keeps every core busy.
    with ThreadPoolExecutor(cf.get_num_threads()) as pool:
        for name, example in objects().items():
            scene, poses = strewn(example, 0)
            detectors = [cf.Detector(features=f).fit([example]) for f in ("auto", "intensity")]
            peer = with_opencv(scene.astype(np.float32), example, pool)  # Quicker than bytes.

            def cell(detector: cf.Detector, scene: Any = scene, peer: Any = peer) -> str:
                return versus(
                    {
                        "corrfilt": lambda: detector.detect(scene, angle_range=CIRCLE),
                        "OpenCV": peer,
                    },
                    3,
                )

            for detector in detectors:
                found = detector.detect(scene, angle_range=CIRCLE)
                assert errors(found, poses, example.shape[1])[:, 0].max() < 1
            same = detectors[0].features_ == "intensity"
            yield [
                name,
                detectors[0].features_,
                cell(detectors[0]),
                "" if same else cell(detectors[1]),
            ]
    cv2.setNumThreads(-1)


def scales_against_dlib(options: Namespace) -> Table:
    """dlib runs in the interpreter given with --dlib-python, or in this one."""
    if options.data is None:
        yield NO_CARS
        return
    folder = options.data / "cars"
    chips = np.array(list(images_in(folder / "examples").values())[:50])
    others = np.array(list(images_in(folder / "background").values())[:100])
    rng = np.random.default_rng(0)
    scene = clutter(rng, 1080, 1920)
    poses = strew(rng, scene, chips[0], 10, (0, 0), CAR_SCALES)
    scene = scene.round().clip(0, 255).astype(np.uint8)
    detector = cf.Detector().fit(chips)
    assert errors(detector.detect(scene, scale_range=CAR_SCALES), poses, 100)[:, 0].max() < 10

    with tempfile.TemporaryDirectory() as directory:
        np.savez(Path(directory) / "job.npz", chips=chips, others=others, scene=scene, poses=poses)
        command = [
            options.dlib_python or sys.executable,
            str(Path(__file__).with_name("dlib_peer.py")),
            str(Path(directory) / "job.npz"),
        ]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as peer:
            assert peer.stdin
            assert peer.stdout
            if not (description := peer.stdout.readline().strip()):
                yield ["Left out: pass --dlib-python with an interpreter that has dlib"]
                return

            def theirs() -> str:
                print(file=peer.stdin, flush=True)
                return peer.stdout.readline()

            def ours() -> object:
                return detector.detect(scene, scale_range=CAR_SCALES)

            yield ["peer", "on all threads", "on one"]
            cells = [versus({"corrfilt": ours, "dlib": theirs})]
            cf.set_num_threads(1)
            yield [description, *cells, versus({"corrfilt": ours, "dlib": theirs})]
            cf.set_num_threads(None)
