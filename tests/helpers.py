"""Inputs that several test files use."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage

ROOT = Path(__file__).parent.parent

DTYPES = [
    "?",
    "u1",
    "i1",
    "u2",
    "i2",
    "u4",
    "i4",
    "u8",
    "i8",
    "f2",
    "f4",
    "f8",
    ">u2",
    ">f4",
    ">f8",
]
LAYOUTS = {
    "plain": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda a: a.repeat(2, axis=1)[:, ::2],
    "unaligned": lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
}

dtypes = st.sampled_from(DTYPES)
layouts = st.sampled_from(list(LAYOUTS))
seeds = st.integers(0, 2**32 - 1)


def random_image(rng, shape, dtype="f8", layout="plain"):
    """Read-only noise of any type and layout."""
    kind = np.dtype(dtype).kind
    low, high = {"b": (0, 2), "u": (0, 250)}.get(kind, (-120, 120))
    image = LAYOUTS[layout](
        rng.uniform(low, high, shape).astype("i8" if kind == "b" else dtype).astype(dtype)
    )
    image.flags.writeable = False
    return image


def working_type(dtype):
    dtype = np.dtype(dtype)
    return np.float32 if dtype.itemsize <= (4 if dtype.kind == "f" else 2) else np.float64


def texture(rng, shape, blur=1.5):
    """Smooth noise of mean 128 and deviation 30."""
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), blur)
    return 128 + 30 * noise / noise.std()


def paste(scene, patch, x, y):
    """Pastes what falls inside the scene."""
    rows, columns = patch.shape[:2]
    part = scene[max(y, 0) : y + rows, max(x, 0) : x + columns]
    part[...] = patch[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]]
    return scene


def corners(found):
    """The boxes' x and y, in reading order."""
    return np.array(sorted(found.boxes[:, :2].tolist(), key=lambda xy: (round(xy[1]), xy[0])))
