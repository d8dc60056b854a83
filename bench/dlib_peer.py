"""dlib's HOG detector for searching.py. It scans the job's scene once for each line that it reads.

It is a program of its own so that dlib may live in another environment.
"""

import sys

import dlib
import numpy as np

job = np.load(sys.argv[1])
# dlib's pyramid goes from its window's size upwards in steps of 1.2, and cannot be cut short from
# Python. A window of 80 x 32 makes it start at 0.8; the levels past 2.2 hold a ninth of the pixels.
options = dlib.simple_object_detector_training_options()
options.detection_window_size = 80 * 32
options.upsample_limit = 0
options.C = 5
options.nuclear_norm_regularization_strength = 0.3  # Fewer separable filters scan faster.
images = [
    np.pad(np.vstack([above, chip, below]), [(0, 0), (20, 20)], "edge")
    for chip, above, below in zip(
        job["chips"], job["others"][::2], job["others"][1::2], strict=True
    )
]
trained = dlib.train_simple_object_detector(
    images, [[dlib.rectangle(20, 40, 119, 79)]] * len(images), options
)
trained.save(sys.argv[1] + ".svm")
detector = dlib.fhog_object_detector(sys.argv[1] + ".svm")
scene, lower_threshold = job["scene"], -0.8
centres = np.array(
    [(box.center().x, box.center().y) for box in detector.run(scene, 0, lower_threshold)[0]]
)
found = (np.linalg.norm(centres - job["poses"][:, None, :2], axis=2).min(axis=1) < 25).mean()
assert found == 1
assert dlib.USE_AVX_INSTRUCTIONS or dlib.USE_NEON_INSTRUCTIONS
print(
    f"dlib {dlib.__version__}, {dlib.num_separable_filters(trained)} separable filters", flush=True
)
for _ in sys.stdin:
    print(len(detector(scene, 0)), flush=True)
