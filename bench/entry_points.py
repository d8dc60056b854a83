"""The same job through Python, C++ and the command line."""

import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import cv2

import corrfilt as cf
from inputs import Table, faces, scene, with_objects
from timing import milliseconds, race, versus

OPENCV_SCRIPT = """
import sys, cv2
image, template = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:])
print(cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)))
"""


def run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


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
                "corrfilt": lambda: run(
                    sys.executable,
                    "-m",
                    "corrfilt",
                    "detect",
                    folder / "model",
                    folder / "scene.png",
                ),
                "OpenCV": lambda: run(
                    sys.executable,
                    "-c",
                    OPENCV_SCRIPT,
                    folder / "scene.png",
                    folder / "template.png",
                ),
            }
            return [f"{columns} x {rows}", milliseconds(python), cpp, versus(processes, 5)]

        for shape in [(199, 307), (1201, 1601), (5003, 7001)]:
            yield row(*shape)
