"""Prints corrfilt's speed and accuracy beside its peers', as Markdown tables."""

import argparse
import ctypes
import os
import sys
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from page import PAGE, markdown, replace_table

# Each module's functions that yield a table.
ACCURACY = {
    "accuracy": "cars jobs",
    "searching": "scaled_cars turned_copies false_alarm_rates",
    "heat": "infrared thermal",
    "cutouts": "masks mirror",
    "clutter_models": "clutter",
    "classifying": "classes unknown",
    "face_spaces": "recognition",
    "pulse_faces": "pulse_models pulse_changes pulse_illumination pulse_points",
    "random_fields": "denoising",
}
SPEED = {
    "speed_of_scans": "detect match_template correlate others",
    "odd_scans": "odd_inputs threads",
    "transform_share": "transform_share",
    "searching": "full_circle scales_against_dlib",
    "cutouts": "masked_speed",
    "pulse_detector": "pulse_cars",
    "entry_points": "import_time entry_points commands",
    "files": "read_image model_files tables evaluate",
    "large_scenes": "sequences huge streamed_entry_points",
    "speed_of_training": "training designs",
    "registering": "register",
    "classifying": "classifier_speed classifier_entry_points",
    "eigenproblems": "all_pairs stacks top_pairs",
    "face_spaces": "eigenfaces_speed eigen_entry_points",
    "pulse_speed": "pulse_speed pulse_search pulse_memory pulse_entry_points",
    "quadratic": "qcf_updates qcf_score_map quadratic_entry_points",
    "random_fields": "error_speed simulation_speed filter_speed denoise_speed denoise_entry_points",
}
GROUPS = {
    name: {part: module for module, parts in modules.items() for part in parts.split()}
    for name, modules in {"accuracy": ACCURACY, "speed": SPEED}.items()
}
PARTS = GROUPS["accuracy"] | GROUPS["speed"]


def keep_freed_memory() -> None:
    """Spares the peers the page faults of their large temporaries, nearly half of OpenCV's time."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def warm_threads() -> None:
    """A new thread may share a core with the first one for a while, which slows a call manyfold."""
    import numpy as np

    import corrfilt as cf

    matrix, end = np.ones((500, 500)), time.monotonic() + 1
    while time.monotonic() < end:
        cf.correlate(matrix @ matrix, matrix[:40, :40])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(GROUPS | PARTS)}; all by default"
    )
    parser.add_argument(
        "--write", action="store_true", help="update the tables and the chart in docs/benchmarks.md"
    )
    parser.add_argument(
        "--data", type=Path, help="the folder that holds cars/, sar/ and the other sets"
    )
    parser.add_argument("--dlib-python", help="an interpreter that has dlib; this one by default")
    parser.add_argument("--cpp", type=Path, help="the program built from timing.cpp")
    parser.add_argument(
        "--default-malloc", action="store_true", help="let large temporaries fault in afresh"
    )
    options = parser.parse_args()
    parts = [part for name in options.parts or GROUPS for part in GROUPS.get(name, [name])]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")

    # These would hold NumPy and SciPy to older kernels. They are read when those load.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    if not options.default_malloc:
        keep_freed_memory()
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    import corrfilt as cf

    peers = ", ".join(
        f"{name} {version(name)}"
        for name in ("opencv-contrib-python-headless", "numpy", "scipy", "pyfftw", "scikit-learn")
    )
    print(
        f"corrfilt {cf.__version__}, {cf.instruction_set()}, {cf.get_num_threads()} threads; "
        f"{peers}"
    )
    warm_threads()
    for part in parts:
        print(f"\n## {part}\n")
        lines = []
        for line in markdown(getattr(import_module(PARTS[part]), part)(options)):
            print(line, flush=True)
            lines.append(line)
        if options.write:
            replace_table(part, lines)
    if options.write:
        import_module("chart").draw(PAGE)


if __name__ == "__main__":
    main()
