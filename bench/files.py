"""Images, models and tables on their way from and to files."""

import csv
import os
import pickle
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pandas
from skimage import data

import corrfilt as cf
from inputs import Table, faces
from timing import versus

COLUMNS = ["image", "x", "y", "width", "height", "label", "angle", "score"]
ROW_COUNTS = (100, 10_000, 1_000_000)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def photograph(rows: int, columns: int, kind: str) -> np.ndarray:
    """With noise, or a compressor would find its repeats."""
    tiled = np.pad(data.coffee(), [(0, rows), (0, columns), (0, 0)], "symmetric")[:rows, :columns]
    tiled = tiled if kind == "colour" else tiled[..., 1]
    noisy = (tiled + np.random.default_rng(0).standard_normal(tiled.shape, "f4")).clip(0, 255)
    return (16 * noisy).astype(np.uint16) if kind == "16-bit" else noisy.astype(np.uint8)


def read_image(options: Namespace) -> Table:
    shapes = [(64, 64), (480, 640), (1501, 2003)]
    yield ["`read_image` / `cv2.imread`, ms", *(f"{columns} x {rows}" for rows, columns in shapes)]
    formats = {
        "PNG": (".png", []),
        "JPEG": (".jpg", []),
        "TIFF": (".tif", [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_NONE]),
        "TIFF, LZW": (".tif", []),
    }

    def cell(file: Path, pixels: np.ndarray, settings: list[int]) -> str:
        cv2.imwrite(file, pixels, settings)
        jobs = {
            "corrfilt": lambda: cf.read_image(file),
            "OpenCV": lambda: cv2.imread(file, cv2.IMREAD_UNCHANGED),
        }
        ours, theirs = (np.atleast_3d(job()) for job in jobs.values())
        np.testing.assert_array_equal(ours, theirs[..., ::-1])
        return versus(jobs, 3)

    with scratch_folder() as folder:
        for kind in ("grey", "colour", "16-bit"):
            images = [photograph(*shape, kind) for shape in shapes]
            for name, (suffix, settings) in formats.items():
                if (kind, name) != ("16-bit", "JPEG"):
                    file = (folder / "image").with_suffix(suffix)
                    yield [f"{name}, {kind}", *(cell(file, image, settings) for image in images)]


def model_files(options: Namespace) -> Table:
    """The peers store as many numbers as the file has room for, and check nothing."""
    yield ["model", "kB", "`save` / OpenCV's `FileStorage`, ms", "`load`", "`load` / pickle"]
    chips = np.random.default_rng(0).integers(0, 256, (100, 112, 92), np.uint8)
    models = {
        "detector, 16 x 16": cf.Detector().fit(faces(16)),
        "detector, 50 x 50": cf.Detector().fit(faces(50)),
        "detector, 160 x 160": cf.Detector().fit(faces(160)),
        "50 eigenfaces, 92 x 112": cf.Eigenfaces(50).fit(chips, np.arange(100) // 5),
    }

    def row(model: cf.Detector | cf.Eigenfaces, folder: Path) -> list[str]:
        ours, stored, pickled = folder / "model", str(folder / "model.yml"), folder / "model.pickle"
        model.save(ours)
        numbers = np.random.default_rng(0).random((1, ours.stat().st_size // 8))
        pickled.write_bytes(pickle.dumps(numbers))

        def store() -> None:
            storage = cv2.FileStorage(stored, cv2.FILE_STORAGE_WRITE_BASE64)
            storage.write("numbers", numbers)
            storage.release()
            with Path(stored).open() as file:
                os.fsync(file.fileno())  # As `save` does, so that a crash loses no model.

        def fetch() -> np.ndarray:
            storage = cv2.FileStorage(stored, cv2.FILE_STORAGE_READ)
            return storage.getNode("numbers").mat()

        load = {"corrfilt": lambda: cf.load(ours)}
        return [
            f"{numbers.nbytes / 1e3:.0f}",
            versus({"corrfilt": lambda: model.save(ours), "OpenCV": store}, 3),
            versus(load | {"OpenCV": fetch}, 3),
            versus(load | {"pickle": lambda: pickle.loads(pickled.read_bytes())}, 3),
        ]

    with scratch_folder() as folder:
        for name, model in models.items():
            yield [name, *row(model, folder)]


def scattered(count: int) -> cf.Detections:
    """Boxes of about 40 pixels, as dense in a large scene as in a small one."""
    rng = np.random.default_rng(0)
    side = 100 * count**0.5
    boxes = rng.uniform([0, 0, 30, 30], [side, side, 50, 50], (count, 4))
    scores = np.sort(rng.random(count))[::-1]
    return cf.Detections(boxes, scores, np.full(count, "car"), np.zeros(count), 0, None)


def tables(options: Namespace) -> Table:
    """Reading is also timed against pandas, if it is installed. It writes slower than csv."""
    yield ["rows", "`to_csv` / the csv module, ms", "`read_boxes` / the fastest peer"]

    def row(file: Path, count: int) -> list[str]:
        found = scattered(count)

        def columns() -> list[np.ndarray]:
            boxes, scores = found.boxes.round(2), found.scores.round(6)
            return [np.full(count, "scene.png"), *boxes.T, found.labels, found.angles, scores]

        def write_with_csv() -> None:
            with file.open("w", newline="") as stream:
                writer = csv.writer(stream)
                writer.writerow(COLUMNS)
                writer.writerows(zip(*(column.tolist() for column in columns()), strict=True))
                stream.flush()
                os.fsync(stream.fileno())  # As `to_csv` does.

        def read_with_csv() -> tuple[list[str], np.ndarray]:
            texts, numbers = [], []
            with file.open(newline="") as stream:
                next(rows := csv.reader(stream))
                for image, x, y, width, height, label, angle, score in rows:
                    texts += image, label
                    numbers += x, y, width, height, angle, score
            return texts, np.array(numbers, float).reshape(-1, 6)

        writers = {"csv": write_with_csv, "corrfilt": lambda: found.to_csv(file, "scene.png")}
        readers: dict[str, Callable[[], object]] = {
            "corrfilt": lambda: cf.read_boxes(file),
            "csv": read_with_csv,
            "pandas": lambda: pandas.read_csv(file),
        }
        rounds = 1 if count == max(ROW_COUNTS) else 5
        cells = [versus(writers, rounds), versus(readers, rounds)]
        if count < max(ROW_COUNTS):
            np.testing.assert_array_equal(cf.read_boxes(file).boxes, read_with_csv()[1][:, :4])
        return [f"{count:,}", *cells]

    with scratch_folder() as folder:
        for count in ROW_COUNTS:
            yield row(folder / "found.csv", count)


def hits_in_numpy(found: np.ndarray, truth: np.ndarray) -> int:
    """The usual greedy matching, on a matrix of overlaps."""
    ends = np.minimum((found[:, :2] + found[:, 2:])[:, None], truth[:, :2] + truth[:, 2:])
    shared = (ends - np.maximum(found[:, None, :2], truth[:, :2])).clip(0).prod(axis=2)
    overlaps = shared / (found[:, None, 2:].prod(axis=2) + truth[:, 2:].prod(axis=1) - shared)
    hits = 0
    for row in overlaps:
        if row[best := row.argmax()] >= 0.5:
            hits, overlaps[:, best] = hits + 1, 0
    return hits


def evaluate(options: Namespace) -> Table:
    yield ["scenes", "boxes in each", "`evaluate` / NumPy, ms"]

    def row(scenes: int, count: int) -> list[str]:
        found = scattered(count)
        truth = found.boxes + np.random.default_rng(1).normal(0, 4, (count, 4))
        jobs = {
            "corrfilt": lambda: cf.evaluate([found] * scenes, [truth] * scenes).hits,
            "NumPy": lambda: sum(hits_in_numpy(found.boxes, truth) for _ in range(scenes)),
        }
        assert jobs["corrfilt"]() == jobs["NumPy"]()
        return [f"{scenes:,}", f"{count:,}", versus(jobs, 3)]

    for size in [(1, 100), (1000, 10), (1000, 100), (1, 2000)]:
        yield row(*size)
