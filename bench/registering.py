"""Phase correlation beside OpenCV's."""

from argparse import Namespace

import cv2
import numpy as np
from scipy import ndimage

import corrfilt as cf
from inputs import Table, scene
from timing import versus


def register(_: Namespace) -> Table:
    yield ["image", "time", "with noise of 20 levels", "error in pixels", "OpenCV's, windowed"]
    rng = np.random.default_rng(0)

    def row(rows: int, columns: int) -> list[str]:
        whole = np.fft.fft2(scene(rows + 300, columns + 300))

        def crop(shift: np.ndarray) -> np.ndarray:
            moved = np.fft.ifft2(ndimage.fourier_shift(whole, shift)).real
            return moved[150:-150, 150:-150].round().astype(np.float32)

        shifts = rng.uniform(-0.1, 0.1, (9, 2)) * min(rows, columns)
        first, others = crop(np.zeros(2)), list(map(crop, shifts))
        window = cv2.createHanningWindow((columns, rows), cv2.CV_32F)
        ours = [cf.register(first, other).shift for other in others]
        # OpenCV multiplies its inputs by the window in place.
        peers = [cv2.phaseCorrelate(first.copy(), x.copy(), window)[0][::-1] for x in others]

        def timed(second: np.ndarray) -> str:
            return versus(
                {
                    "corrfilt": lambda: cf.register(first, second),
                    "OpenCV": lambda: cv2.phaseCorrelate(first, second),
                }
            )

        noisy = others[0] + rng.normal(0, 20, first.shape).astype(np.float32)
        errors = (f"{np.median(np.hypot(*(found - shifts).T)):.3f}" for found in (ours, peers))
        return [f"{columns} x {rows}", timed(others[0]), timed(noisy), *errors]

    for shape in [
        (45, 45),
        (64, 64),
        (128, 128),
        (256, 256),
        (480, 640),
        (1009, 1511),
        (1080, 1920),
    ]:
        yield row(*shape)
