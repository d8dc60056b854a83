"""Scenes and examples for timing, made from scikit-image's photographs."""

from collections.abc import Iterator

import cv2
import numpy as np
from skimage import data

type Table = Iterator[list[str]]


def scene(rows: int, columns: int, dtype: str = "uint8") -> np.ndarray:
    photograph = cv2.cvtColor(data.coffee(), cv2.COLOR_RGB2GRAY)
    return np.pad(photograph, [(0, rows), (0, columns)], "symmetric")[:rows, :columns].astype(dtype)


def faces(side: int, count: int = 5) -> list[np.ndarray]:
    """Examples that differ from each other."""
    return [
        cv2.resize((255 * face).astype(np.uint8), (side, side), interpolation=cv2.INTER_CUBIC)
        for face in data.lfw_subset()[:count]
    ]


def copies(side: int, count: int = 5) -> list[np.ndarray]:
    """Examples that differ only by a little noise."""
    noise = np.random.default_rng(0).normal(0, 2, (count, side, side))
    return list((faces(side, 1)[0] + noise).clip(0, 255).astype(np.uint8))


def with_objects(image: np.ndarray, example: np.ndarray) -> np.ndarray:
    """The image with up to three copies along its diagonal."""
    image, side = image.copy(), len(example)
    count = min(3, min(image.shape) // side)
    for i in range(count):
        y, x = (i * length // count for length in image.shape)
        image[y : y + side, x : x + side] = example
    return image
