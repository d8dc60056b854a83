"""Pulse signatures beside NumPy with OpenCV's filter2D, in float32."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import corrfilt as cf
from classifying import MISSING, sets
from entry_points import run
from inputs import Table, faces, scene
from processes import extra_megabytes
from timing import milliseconds, race, versus

STEPS, SCM = 37, cf.pulse.SCM()
KERNEL = np.float32(SCM.kernel)
# What a core's cache holds of the peer's five arrays.
CACHED_PIXELS, CACHED_TILE = 50_000, 300


def numpy_counts(pixels: np.ndarray, count: Callable[[np.ndarray], object]) -> np.ndarray:
    """What `count` makes of each pulse image. No step allocates."""
    stimulus = pixels / np.float32(255)
    potential, threshold = np.zeros_like(stimulus), np.ones_like(stimulus)
    pulses, fired, counts = np.zeros_like(stimulus), np.empty(pixels.shape, bool), []
    linked = np.empty_like(stimulus)
    for _ in range(STEPS):
        cv2.filter2D(pulses, -1, KERNEL, linked, delta=1, borderType=cv2.BORDER_CONSTANT)
        linked *= stimulus
        cv2.scaleAdd(potential, SCM.decay, linked, potential)
        cv2.addWeighted(threshold, SCM.threshold_decay, pulses, SCM.threshold_jump, 0, threshold)
        pulses[...] = np.greater(potential, threshold, out=fired)
        counts.append(count(fired))
    return np.array(counts)


def one_by_one(images: np.ndarray) -> np.ndarray:
    return np.array([numpy_counts(image, np.count_nonzero) / image.size for image in images])


def stacked(images: np.ndarray) -> np.ndarray:
    """Small images as one, parted by black rows, which never fire."""
    pixels = np.pad(images, [(0, 0), (0, 1), (0, 0)]).reshape(-1, images.shape[2])

    def count(fired: np.ndarray) -> np.ndarray:
        rows = fired.reshape(len(images), -1)
        if len(rows) < 20:
            return np.array(list(map(np.count_nonzero, rows)))
        return cv2.reduce(rows.view(np.uint8), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0]

    return numpy_counts(pixels, count).T / images[0].size


def in_pieces(pool: ThreadPoolExecutor, images: np.ndarray) -> np.ndarray:
    """On all threads, in pieces that fit the cache: stacks, or tiles that overlap."""
    if len(images) > 1:
        stacks = np.array_split(images, min(len(images), images.size // CACHED_PIXELS + 1))
        return np.concatenate(list(pool.map(stacked, stacks)))

    def tile(corner: tuple[int, ...]) -> np.ndarray:
        seen = tuple(slice(max(i - STEPS, 0), i + CACHED_TILE + STEPS) for i in corner)
        own = tuple(slice(min(i, STEPS), min(i, STEPS) + CACHED_TILE) for i in corner)
        return numpy_counts(images[0][seen], lambda fired: np.count_nonzero(fired[own]))

    corners = np.mgrid[tuple(slice(0, side, CACHED_TILE) for side in images.shape[1:])]
    return sum(pool.map(tile, corners.reshape(2, -1).T))[None] / images.size


def pulse_speed(options: Namespace) -> Table:
    yield ["images", "ms / an image at a time", "ms / in cached pieces, on all threads"]
    jobs = {"1600 of 16 x 16": np.array(faces(16, 100) * 16), "one of 92 x 112": scene(112, 92)}
    if options.data is not None:
        jobs["400 faces of 92 x 112"] = np.concatenate([x for x, _ in sets(options.data)["faces"]])
    jobs |= {f"{side} x {side}": scene(side, side) for side in (512, 4096)}
    with ThreadPoolExecutor(cf.get_num_threads()) as pool:
        for name, given in jobs.items():
            images, cells = given.reshape(-1, *given.shape[-2:]), []
            ours = partial(cf.pulse.signatures, images, "time")
            for peer in (partial(one_by_one, images), partial(in_pieces, pool, images)):
                # The peer rounds otherwise, which flips a few pulses.
                assert abs(peer() - ours()).mean() < 1e-4
                cells.append(versus({"corrfilt": ours, "NumPy": peer}, rounds=5))
            yield [name, *cells]


def pulse_search(_: Namespace) -> Table:
    """The peer gets our signatures, and its time includes them."""
    yield ["`predict` on 2,000 of 16 x 16", "ms / scikit-learn's nearest neighbour"]
    rng = np.random.default_rng(0)
    tests = rng.integers(0, 256, (2000, 16, 16), np.uint8)

    def row(count: int) -> list[str]:
        images, labels = rng.integers(0, 256, (count, 16, 16), np.uint8), np.arange(count) % 50
        model = cf.PulseSignature().fit(images, labels)
        peer = KNeighborsClassifier(1, algorithm="brute").fit(model.signatures_, labels)
        ways = {
            "corrfilt": lambda: model.predict(tests),
            "scikit-learn": lambda: peer.predict(model.transform(tests)),
        }
        assert np.array_equal(*(way() for way in ways.values()))
        return [f"among {count:,}", versus(ways, 5)]

    yield from map(row, (200, 2000, 20_000))


def pulse_memory(_: Namespace) -> Table:
    yield ["steps", "MB beyond an image of 4096 x 4096"]
    for steps in (5, 37, 370):
        setup = "image = rng.integers(0, 256, (4096, 4096), 'u1'); sign = cf.pulse.signature"
        yield [str(steps), f"{extra_megabytes(setup, f'sign(image, steps={steps})'):.0f}"]


def pulse_entry_points(options: Namespace) -> Table:
    if options.data is None or options.cpp is None:
        yield MISSING
        return
    yield ["job", "Python, ms", "C++, ms", "command line, ms"]
    (images, labels), (tests, _) = sets(options.data)["faces"]
    model = cf.PulseSignature().fit(images, labels)
    with tempfile.TemporaryDirectory() as folder:
        raw, saved = Path(folder, "raw"), Path(folder, "model")
        tests.tofile(raw)
        model.save(saved)
        command = partial(run, "corrfilt", "classify", saved, options.data / "faces" / "test")
        python, line = race(
            {"corrfilt": partial(model.predict, tests), "corrfilt command": command}, 5
        ).values()
        # OpenBLAS's idle threads would spin through the whole of so short a program.
        cpp = float(
            run("env", "OPENBLAS_NUM_THREADS=1", options.cpp, saved, raw, *tests.shape[1:]).split()[
                1
            ]
        )
    yield ["name 200 faces", *map(milliseconds, (python, cpp, line))]
