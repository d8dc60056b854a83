"""Videos, folders, and images that are read in windows."""

import re
import statistics
import sys
import tempfile
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import dask.array
import imagecodecs
import numpy as np
import tifffile

import corrfilt as cf
from entry_points import run
from inputs import Table, faces, scene, with_objects
from movies import write_video
from processes import run_python
from timing import milliseconds, race, seconds, versus

SIDE, SMALL_SIDE, PERIOD, TILE = 40_000, 4000, 2048, 512

COMMAND = """
    import contextlib, pathlib, time, corrfilt.cli
    start = time.perf_counter()
    with contextlib.suppress(SystemExit):
        corrfilt.cli.main({words})
    print(time.perf_counter() - start, pathlib.Path("/proc/self/status").read_text())
"""


def write_huge(path: Path, pattern: np.ndarray) -> None:
    """The pattern, repeated."""
    band = np.tile(pattern, (1, SIDE // PERIOD + 1))[:, :SIDE]
    layout = {"shape": (SIDE, SIDE), "dtype": "u1"}
    if path.suffix == ".npy":
        array = np.lib.format.open_memmap(path, "w+", **layout)
        for top in range(0, SIDE, PERIOD):
            array[top : top + PERIOD] = band[: SIDE - top]
        return
    if "strips" in path.name:
        # Deflate would otherwise find the pattern again along each row.
        band = band ^ np.random.default_rng(0).integers(0, 2, band.shape, np.uint8)
        pieces = [band[y : y + 16] for y in range(0, PERIOD, 16)]
        order: Iterable[int] = (i % len(pieces) for i in range(SIDE // 16))
        layout["rowsperstrip"] = 16
    else:
        corners, across = range(0, PERIOD, TILE), range(-(-SIDE // TILE))
        pieces = [pattern[y : y + TILE, x : x + TILE].copy() for y in corners for x in corners]
        order = (y % len(corners) * len(corners) + x % len(corners) for y in across for x in across)
        layout["tile"] = TILE, TILE
    if "deflate" in path.name:
        pieces = [imagecodecs.zlib_encode(piece.tobytes()) for piece in pieces]
        layout["compression"] = "zlib"
    tifffile.imwrite(path, (pieces[i] for i in order), **layout)


def huge(options: Namespace) -> Table:
    yield ["file", "seconds", "ns per pixel", "over a small scene's", "peak resident MB"]
    examples = faces(50)
    detector = cf.Detector().fit(examples)
    pattern = with_objects(scene(PERIOD, PERIOD), examples[0])
    small = np.tile(pattern, (2, 2))[:SMALL_SIDE, :SMALL_SIDE].copy()
    corners = [i * PERIOD // 3 for i in range(3)]
    copies = sum(len(range(corner, SIDE - 50, PERIOD)) ** 2 for corner in corners)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        detector.save(folder / "model")
        for kind, file in {
            "tiled TIFF": "tiles.tif",
            "tiled TIFF, Deflate": "deflate-tiles.tif",
            "TIFF in strips, Deflate": "deflate-strips.tif",
            "`.npy`, memory-mapped": "map.npy",
        }.items():
            write_huge(folder / file, pattern)
            words = ["detect", f"{folder}/model", f"{folder}/{file}", "-o", f"{folder}/found.csv"]
            reports, ratios = [], []
            for _ in range(3):
                in_memory = race({"corrfilt": lambda: detector.detect(small)}, 3)["corrfilt"]
                reports.append(run_python(COMMAND.format(words=words)))
                ratios.append(float(reports[-1].split()[0]) / SIDE**2 / (in_memory / small.size))
            (folder / file).unlink()
            places = cf.read_boxes(folder / "found.csv").boxes[:, :2]
            hits = [((places - corner + 2) % PERIOD < 4).all(axis=1).sum() for corner in corners]
            assert sum(hits) == copies > 0.5 * len(places)
            taken = statistics.median(float(report.split()[0]) for report in reports)
            peak = max(int(re.search(r"VmHWM:\s+(\d+)", report)[1]) for report in reports)
            numbers = taken, 1e9 * taken / SIDE**2, statistics.median(ratios)
            yield [kind, *(f"{number:.2f}" for number in numbers), f"{peak * 1024 / 1e6:.0f}"]


def on_a_pool(work: Callable[[object], object], items: Iterable[object]) -> list[object]:
    """OpenCV at its best: a frame for each thread, while the next are read."""
    threads, waiting, results = cf.get_num_threads(), deque(), []
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                results.append(waiting.popleft().result())
        return results + [future.result() for future in waiting]


def captured(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(path)
    while (frame := capture.read()[1]) is not None:
        yield frame


def sequences(options: Namespace) -> Table:
    yield [
        "source",
        "`detect_sequence` / OpenCV, ms for all",
        "a loop of reading and `detect`, ms",
        "`corrfilt detect`, ms",
    ]
    examples = faces(50)
    detector = cf.Detector().fit(examples)

    def best_place(frame: np.ndarray) -> tuple[int, int]:
        grey = frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        return cv2.minMaxLoc(cv2.matchTemplate(grey, examples[0], cv2.TM_CCOEFF_NORMED))[3]

    def row(folder: Path, kind: str, shape: tuple[int, int], count: int) -> list[str]:
        panorama = scene(shape[0], shape[1] + 2 * count)
        frames = [panorama[:, 2 * i : 2 * i + shape[1]].copy() for i in range(count)]
        for i, frame in enumerate(frames):
            frame[100:150, i : i + 50] = examples[0]
        if kind == "H.264":
            write_video(source := folder / "video.mp4", frames, "libx264", "yuv420p")
            peer = lambda: on_a_pool(best_place, captured(source))  # noqa: E731
        else:
            (source := folder / kind).mkdir()
            files = [source / f"{i}.{kind.lower()}" for i in range(count)]
            for file, frame in zip(files, frames, strict=True):
                cv2.imwrite(file, frame)
            peer = lambda: on_a_pool(lambda file: best_place(cv2.imread(file, 0)), files)  # noqa: E731

        def ours() -> list[np.ndarray]:
            return [found.boxes[0, :2] for _, found in detector.detect_sequence(source)]

        def loop() -> list[int]:
            return [len(detector.detect(frame.pixels)) for frame in cf.read_frames(source)]

        def command() -> str:
            return run(sys.executable, "-m", "corrfilt", "detect", folder / "model", source)

        np.testing.assert_allclose(ours(), peer(), atol=2)
        others = (statistics.median(seconds(job) for _ in range(3)) for job in (loop, command))
        return [
            f"{count} frames of {shape[1]} x {shape[0]}, {kind}",
            versus({"corrfilt": ours, "OpenCV": peer}, 3),
            *(f"{1e3 * taken:.0f}" for taken in others),
        ]

    with tempfile.TemporaryDirectory() as name:
        detector.save(Path(name) / "model")
        yield row(Path(name), "H.264", (480, 640), 300)
        yield row(Path(name), "H.264", (1080, 1920), 100)
        yield row(Path(name), "PNG", (1080, 1920), 50)
        yield row(Path(name), "JPEG", (480, 640), 300)


class Windowed:
    """An array that `detect` can only slice."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.shape, self.dtype, self._pixels = pixels.shape, pixels.dtype, pixels

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        return self._pixels[key]


def streamed_entry_points(options: Namespace) -> Table:
    yield ["in memory", "`detect` on each whole, ms", "streamed in Python", "in C++", "with Dask"]
    examples = faces(50)
    detector = cf.Detector().fit(examples)

    def row(folder: Path, count: int, rows: int, columns: int) -> list[str]:
        images = [with_objects(scene(rows, columns), examples[0])] * count
        jobs = {
            "corrfilt, whole": lambda: sum(len(detector.detect(image)) for image in images),
            "corrfilt": lambda: sum(len(found) for _, found in detector.detect_sequence(images)),
        }
        if count == 1:
            chunked = dask.array.from_array(images[0], 4096)
            jobs["corrfilt"] = lambda: len(detector.detect(Windowed(images[0])))
            jobs["corrfilt, Dask"] = lambda: len(detector.detect(chunked))
        (expected,) = {job() for job in jobs.values()}
        whole, python, *with_dask = map(milliseconds, race(jobs, 5).values())
        cpp = "not built"
        if options.cpp:
            np.array(images).tofile(folder / "raw")
            found, taken = run(options.cpp, folder / "model", folder / "raw", rows, columns).split()
            assert int(found) == expected
            cpp = milliseconds(float(taken))
        return [f"{count} of {columns} x {rows}", whole, python, cpp, "".join(with_dask)]

    with tempfile.TemporaryDirectory() as name:
        detector.save(Path(name) / "model")
        for shape in [(1000, 199, 307), (100, 1201, 1601), (1, 15_013, 17_011)]:
            yield row(Path(name), *shape)
