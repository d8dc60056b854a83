"""The same job through Python, C++ and the command line, and commands as whole processes."""

import compileall
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import corrfilt as cf
from inputs import Table, faces, scene, with_objects
from timing import milliseconds, race, versus

OPENCV_SCRIPT = """
import sys, cv2
image, template = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:])
print(cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)))
"""

# Finds the best place in each file of a folder, on a pool, and may draw it.
OPENCV_FOLDER_SCRIPT = """
import os, sys, cv2
from concurrent.futures import ThreadPoolExecutor
folder, template, drawn = sys.argv[1], cv2.imread(sys.argv[2], cv2.IMREAD_GRAYSCALE), sys.argv[3:]
def find(name):
    image = cv2.imread(f"{folder}/{name}", cv2.IMREAD_GRAYSCALE)
    _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED))
    if drawn:
        picture = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        cv2.rectangle(picture, (x, y, *template.shape), (66, 228, 240), 2)
        cv2.putText(picture, f"{score:.2f}", (x, y), cv2.FONT_HERSHEY_PLAIN, 1, (66, 228, 240))
        cv2.imwrite(f"{drawn[0]}/{name}.png", picture)
    return f"{name},{x},{y},{score}"
with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
    print(*pool.map(find, sorted(os.listdir(folder))), sep="\\n")
"""

# The least that training can be: the mean of the examples.
OPENCV_MEAN_SCRIPT = """
import glob, sys, cv2, numpy
examples = [cv2.imread(name, cv2.IMREAD_GRAYSCALE) for name in glob.glob(sys.argv[1] + "/*")]
cv2.imwrite(sys.argv[2], numpy.mean(examples, axis=0).astype("uint8"))
"""


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def script(code: str, *arguments: object) -> Callable[[], str]:
    return lambda: run(sys.executable, "-c", code, *arguments)


def command(*words: object) -> Callable[[], str]:
    """As the installed program runs it, from the bytecode that pip would have written."""
    compileall.compile_dir(Path(cf.__file__).parent, quiet=1)
    return script("from corrfilt.cli import main; main()", *words)


def import_time(options: Namespace) -> Table:
    yield ["after `import numpy`", "ms"]
    command()
    imports = {
        "`import corrfilt`, with `Detector` and `load`": "from corrfilt import Detector, load",
        "`import cv2`": "import cv2",
    }
    code = "import numpy, time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"
    rounds = [[float(script(code.format(line))()) for line in imports.values()] for _ in range(9)]
    for name, taken in zip(imports, np.median(rounds, axis=0), strict=True):
        yield [name, milliseconds(taken)]


def commands(options: Namespace) -> Table:
    yield ["whole process", "`corrfilt` / an OpenCV script, ms"]
    examples = faces(50)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, template, drawn = folder / "model", folder / "template.png", folder / "drawn"
        cf.Detector().fit(examples).save(model)
        cv2.imwrite(template, examples[0])
        drawn.mkdir()

        def written(images: list[np.ndarray], suffix: str) -> Path:
            files = Path(tempfile.mkdtemp(dir=folder))
            for index, image in enumerate(images):
                cv2.imwrite(files / f"{index}.{suffix}", image)
            return files

        def detect(
            count: int, shape: tuple[int, int], suffix: str, draws: bool = False
        ) -> list[str]:
            scenes = written([with_objects(scene(*shape), examples[0])] * count, suffix)
            ours = command("detect", model, scenes, *["--draw", drawn] * draws)
            peer = script(OPENCV_FOLDER_SCRIPT, scenes, template, *[drawn] * draws)
            if count == 1 and not draws:
                peer = script(OPENCV_SCRIPT, *scenes.iterdir(), template)
            assert len({row.split(",")[0] for row in ours().splitlines()[1:]}) == count
            return [
                f"`detect{' --draw' * draws}`, {count:,} .{suffix} of {shape[1]} x {shape[0]}",
                versus({"corrfilt": ours, "OpenCV": peer}, 3 if count == 1 else 1),
            ]

        for suffix in ("png", "jpg", "tif"):
            yield detect(1, (199, 307), suffix)
        for suffix in ("png", "jpg"):
            yield detect(1000, (199, 307), suffix)
        yield detect(100, (199, 307), "png", draws=True)
        yield detect(1, (1201, 1601), "png", draws=True)
        for count in (5, 50):
            crops = written(faces(50, count), "png")
            ours = command("train", crops, "-o", folder / "trained")
            peer = script(OPENCV_MEAN_SCRIPT, crops, folder / "mean.png")
            cell = versus({"corrfilt": ours, "OpenCV": peer}, 2)
            yield [f"`train` on {count} examples; the script only averages them", cell]


def entry_points(options: Namespace) -> Table:
    yield [
        "scene",
        "`detect` in Python, ms",
        "in C++, ms",
        "`corrfilt detect` on a PNG / an OpenCV script",
    ]
    examples = faces(50)
    detector = cf.Detector().fit(examples)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        detector.save(folder / "model")
        cv2.imwrite(folder / "template.png", examples[0])

        def row(rows: int, columns: int) -> list[str]:
            image = with_objects(scene(rows, columns), examples[0])
            cv2.imwrite(folder / "scene.png", image)
            image.tofile(folder / "scene.raw")
            python = race({"corrfilt": lambda: detector.detect(image)})["corrfilt"]
            cpp = "not built"
            if options.cpp:
                count, taken = run(
                    options.cpp, folder / "model", folder / "scene.raw", rows, columns
                ).split()
                assert int(count) == len(detector.detect(image))
                cpp = milliseconds(float(taken))
            processes = {
                "corrfilt": command("detect", folder / "model", folder / "scene.png"),
                "OpenCV": script(OPENCV_SCRIPT, folder / "scene.png", folder / "template.png"),
            }
            return [f"{columns} x {rows}", milliseconds(python), cpp, versus(processes, 5)]

        for shape in [(199, 307), (1201, 1601), (5003, 7001)]:
            yield row(*shape)
