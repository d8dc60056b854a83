"""`QCF`'s updates beside SciPy's eigensolver, and its score map beside OpenCV."""

import statistics
import tempfile
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy import linalg

import corrfilt as cf
from classifying import flat
from entry_points import run
from inputs import Table, faces, scene
from jobs import faint_spots, quadratic_chips
from speed_of_training import settled
from timing import milliseconds, race, seconds, versus

STREAM = 1000


def solvers(model: cf.QCF) -> dict[str, Callable[[], np.ndarray]]:
    """They are given the finished matrices."""
    target, clutter = model.matrices()
    n, k = len(target), model.n_filters
    solve = partial(linalg.eigh, (target - clutter).T, (target + clutter).T, check_finite=False)
    ends = (0, k - 1), (n - k, n - 1)
    peers = {
        "all pairs": lambda: solve()[0][np.r_[:k, -k:0]],
        "two subsets": lambda: np.concatenate([solve(subset_by_index=end)[0] for end in ends]),
    }
    for peer in peers.values():
        np.testing.assert_allclose(peer(), model.eigenvalues_, atol=1e-9)
    return peers


def update_row(side: int, count: int) -> list[str]:
    chips, flags = quadratic_chips(np.random.default_rng(side), 2 * count + STREAM, side)
    first = cf.QCF().fit(chips[STREAM:], flags[STREAM:])

    def fresh() -> cf.QCF:
        """Shares the first one's unchanging model."""
        model = cf.QCF()
        vars(model).update(vars(first))
        return model

    def update(size: int) -> cf.QCF:
        return fresh().partial_fit(chips[:size], flags[:size])

    def numpy_fit() -> np.ndarray:
        pixels, kinds = flat(chips[STREAM:]), np.asarray(flags[STREAM:], bool)
        target, clutter = ((rows := pixels[own]).T @ rows / len(rows) for own in (kinds, ~kinds))
        both = target + clutter
        both[np.diag_indices(side**2)] += first.regularization * np.trace(both) / side**2
        return linalg.eigh((target - clutter).T, both.T, check_finite=False)[0]

    filters, signs = flat(first.filters_), np.repeat([-1.0, 1.0], first.n_filters)

    def numpy_predict() -> np.ndarray:
        return abs(flat(chips[:STREAM]) @ filters.T) @ signs > 0

    np.testing.assert_allclose(numpy_fit(), first.spectrum(), atol=1e-9)
    np.testing.assert_array_equal(numpy_predict(), first.predict(chips[:STREAM]))
    fit = partial(cf.QCF().fit, chips[STREAM:], flags[STREAM:])
    row = [f"{side**2}, {count} chips of each kind"]
    row.append(settled({"corrfilt": fit, "SciPy": numpy_fit}))
    row.append(
        settled({"corrfilt": partial(first.predict, chips[:STREAM]), "NumPy": numpy_predict})
    )
    for size in (1, 10):
        calls = {"corrfilt": partial(update, size), **solvers(update(size))}
        row.append(settled(calls, 2))
    model = fresh()
    each = statistics.mean(
        seconds(partial(model.partial_fit, chips[i : i + 1], flags[i])) for i in range(STREAM)
    )
    peer = min(race(solvers(model), 1).values())
    return [*row, f"{milliseconds(each)} / {milliseconds(peer)} **{peer / each:.1f}x**"]


def qcf_updates(_: Namespace) -> Table:
    yield [
        "pixels",
        "`fit`",
        f"`predict` {STREAM:,}",
        "`partial_fit`, 1 chip",
        "10 chips",
        f"mean of {STREAM:,} single chips",
    ]
    yield update_row(10, 150)
    yield update_row(16, 350)
    yield update_row(32, 1400)


def score_map_cell(model: cf.QCF, image: np.ndarray) -> str:
    filters, (rows, columns) = model.filters_.astype("f4"), model.size_
    total, response, zero = (np.zeros(image.shape, "f4") for _ in range(3))

    def peer() -> np.ndarray:
        total.fill(0)
        for i, kernel in enumerate(filters):
            cv2.filter2D(image, cv2.CV_32F, kernel, response, anchor=(0, 0))
            cv2.absdiff(response, zero, response)
            (cv2.subtract if i < model.n_filters else cv2.add)(total, response, total)
        return total[: 1 - rows, : 1 - columns]

    np.testing.assert_allclose(model.score_map(image), peer(), atol=1e-3 * abs(peer()).max())
    return versus({"corrfilt": partial(model.score_map, image), "OpenCV": peer}, 3)


def qcf_score_map(_: Namespace) -> Table:
    yield ["image", "filters of 8 x 8", "16 x 16", "32 x 32"]
    models = [cf.QCF().fit(*quadratic_chips(np.random.default_rng(0), 700, s)) for s in (8, 16, 32)]
    for rows, columns in ((240, 320), (1080, 1920), (3001, 2503)):
        yield [f"{columns} x {rows}", *(score_map_cell(m, scene(rows, columns)) for m in models)]


def quadratic_entry_points(options: Namespace) -> Table:
    if options.cpp is None:
        yield ["Left out: pass --cpp with the program built from timing.cpp"]
        return
    yield ["job", "Python, ms", "C++, ms", "command line, ms"]
    rng, image = np.random.default_rng(0), scene(1080, 1920)
    spots = faint_spots(rng, 30)
    detectors = {
        "linear, by the surround": cf.Detector("linear").fit_scenes(*spots),
        "quadratic, by the surround": cf.Detector("quadratic").fit_scenes(*spots),
        "quadratic, 64 x 64": cf.Detector("quadratic").fit(faces(64, 40)),
    }
    with tempfile.TemporaryDirectory() as folder:
        raw, saved, picture = (Path(folder, name) for name in ("raw", "model", "image.png"))

        def in_cpp(data: np.ndarray) -> str:
            data.tofile(raw)
            return milliseconds(float(run(options.cpp, saved, raw, *data.shape[-2:]).split()[1]))

        def both(python: Callable[[], object], *line: object) -> list[str]:
            calls = {"corrfilt": python, "corrfilt command": partial(run, "corrfilt", *line)}
            return list(map(milliseconds, race(calls, 3).values()))

        cv2.imwrite(picture, image)
        for name, detector in detectors.items():
            detector.save(saved)
            python, command = both(partial(detector.detect, image), "detect", saved, picture)
            yield [f"`detect` on 1920 x 1080: {name}", python, in_cpp(image), command]

        detector, face = cf.Detector().fit(faces(64)), faces(64, 6)[-1]
        detector.save(saved)
        cv2.imwrite(picture, face)
        python, command = both(partial(detector.update, [face]), "update", saved, picture)
        yield ["`update` by one example of 64 x 64", python, "", command]

        chips, flags = quadratic_chips(rng, 900)
        chips = (128 + 30 * chips).clip(0, 255).astype(np.uint8)
        model = cf.QCF(remove_mean=True).fit(chips[200:], flags[200:])
        model.save(saved)
        times = [seconds(partial(model.partial_fit, [chip], True)) for chip in chips[:200]]
        median = milliseconds(statistics.median(times))
        yield ["`partial_fit` in a stream of 16 x 16, the median", median, in_cpp(chips[:200]), ""]
