"""A picture as the mask of scenes."""

from pathlib import Path
from typing import Any

import numpy as np

from .._frames import open_image
from .._lazy_arrays import fetch, is_lazy
from .._types import Array


class PictureMask:
    """True where a picture is neither black nor transparent. It is read where it is sliced."""

    dtype = np.dtype(bool)

    def __init__(self, file: Path) -> None:
        self._picture = open_image(file)
        self.shape = self._picture.shape[:2]
        if self._picture.ndim not in (2, 3) or self._picture.dtype.kind not in "buif":
            raise ValueError(f"{file} is no image of numbers, so it cannot be the mask")
        # JPEG leaves specks in the black around each edge.
        self._black = 127 if file.suffix.lower() in (".jpg", ".jpeg") else 0

    def __getitem__(self, key: Any) -> Array:
        values = np.atleast_3d(fetch(self._picture, key, "mask"))
        lit = (values > self._black) | (values < 0)
        return np.asarray(
            lit[..., :3].any(axis=2) & lit[..., 3] if lit.shape[2] == 4 else lit.any(axis=2)
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


def read_mask(file: Path) -> Any:
    mask = PictureMask(file)
    if is_lazy(mask):
        return mask
    pixels = mask[:]
    if not pixels.any():
        raise ValueError(f"the mask {file} hides everything: it must be white where to search")
    return pixels
