"""Prints corrfilt's speed and accuracy beside its peers', as Markdown tables."""

import argparse
import ctypes
import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

PARTS = {
    "correlate": "speed_of_scans",
    "match_template": "speed_of_scans",
    "detect": "speed_of_scans",
    "others": "speed_of_scans",
    "odd_inputs": "odd_scans",
    "threads": "odd_scans",
    "designs": "speed_of_training",
    "register": "registering",
    "training": "speed_of_training",
    "entry_points": "entry_points",
    "sequences": "large_scenes",
    "huge": "large_scenes",
    "streamed_entry_points": "large_scenes",
    "jobs": "accuracy",
    "cars": "accuracy",
    "scaled_cars": "searching",
    "turned_copies": "searching",
    "false_alarm_rates": "searching",
    "full_circle": "searching",
    "scales_against_dlib": "searching",
    "clutter": "clutter_models",
    "masks": "cutouts",
    "mirror": "cutouts",
    "masked_speed": "cutouts",
    "classes": "classifying",
    "unknown": "classifying",
    "classifier_speed": "classifying",
    "classifier_entry_points": "classifying",
    "all_pairs": "eigenproblems",
    "stacks": "eigenproblems",
    "top_pairs": "eigenproblems",
    "recognition": "face_spaces",
    "eigenfaces_speed": "face_spaces",
    "eigen_entry_points": "face_spaces",
    "infrared": "heat",
    "thermal": "heat",
    "qcf_updates": "quadratic",
    "qcf_score_map": "quadratic",
    "quadratic_entry_points": "quadratic",
    "denoising": "random_fields",
    "error_speed": "random_fields",
    "simulation_speed": "random_fields",
    "filter_speed": "random_fields",
    "denoise_speed": "random_fields",
    "denoise_entry_points": "random_fields",
    "pulse_models": "pulse_faces",
    "pulse_changes": "pulse_faces",
    "pulse_illumination": "pulse_faces",
    "pulse_points": "pulse_faces",
    "pulse_cars": "pulse_detector",
    "pulse_speed": "pulse_speed",
    "pulse_memory": "pulse_speed",
    "pulse_entry_points": "pulse_speed",
}


def keep_freed_memory() -> None:
    """Spares the peers the page faults of their large temporaries, nearly half of OpenCV's time."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument(
        "--data", type=Path, help="the folder that holds cars/, sar/ and the other sets"
    )
    parser.add_argument("--dlib-python", help="an interpreter that has dlib; this one by default")
    parser.add_argument("--cpp", type=Path, help="the program built from timing.cpp")
    parser.add_argument(
        "--default-malloc", action="store_true", help="let large temporaries fault in afresh"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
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
    for part in options.parts or PARTS:
        print(f"\n## {part}\n")
        for index, row in enumerate(getattr(import_module(PARTS[part]), part)(options)):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|" + "---|" * len(row))


if __name__ == "__main__":
    main()
