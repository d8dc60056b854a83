import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from .._results import Registration
from .._types import Array
from ._pixels import channels_last


def register(reference: ArrayLike, moving: ArrayLike) -> Registration:
    """The core also shrinks and tiles large images, so its result differs a little."""
    first, second = (channels_last(image, None)[..., 0] for image in (reference, moving))
    shape = np.array(first.shape)
    plane = np.fft.ifft2(_phases(first, second, np.zeros(2), floor=0.03)).real
    shift = (np.unravel_index(plane.argmax(), plane.shape) + shape // 2) % shape - shape // 2
    for _ in range(3):
        step = np.round(shift).astype(int)
        here = tuple(slice(max(-s, 0), n - max(s, 0)) for s, n in zip(step, shape, strict=True))
        there = tuple(slice(max(s, 0), n - max(-s, 0)) for s, n in zip(step, shape, strict=True))
        phases = _phases(first[here], second[there], shift - step, floor=0.3)
        top = optimize.minimize(_depth, shift - step, (phases,), method="Powell", tol=1e-9)
        shift = step + top.x
    return Registration((shift[0], shift[1]), -top.fun)


def _windowed(image: Array, offset: Array) -> Array:
    sides = []
    for length, moved in zip(image.shape, offset, strict=True):
        place = np.arange(length) + 0.5 - moved
        inside = np.minimum(
            np.minimum(place, length - place) / max(length / 4, min(length / 2, 16)), 1
        )
        sides.append(inside**2 * (3 - 2 * inside))
    window = np.outer(*sides)
    return np.asarray((image - np.average(image, weights=window)) * window)


def _frequencies(shape: tuple[int, ...]) -> tuple[Array, Array]:
    return 2 * np.pi * np.fft.fftfreq(shape[0])[:, None], 2 * np.pi * np.fft.fftfreq(shape[1])


def _phases(first: Array, second: Array, rest: Array, floor: float) -> Array:
    """The cross-power spectrum, near a modulus of 1 and weighted towards low frequencies."""
    cross = (
        np.fft.fft2(_windowed(second, rest / 2)) * np.fft.fft2(_windowed(first, -rest / 2)).conj()
    )
    down, across = _frequencies(cross.shape)
    weights = np.exp(-(down**2 + across**2) / 2) * (np.maximum(abs(down), abs(across)) < np.pi)
    return np.asarray(weights * cross / (abs(cross) + floor * abs(cross).mean()))


def _depth(shift: Array, phases: Array) -> float:
    """Less the correlation at any shift, as a share of the most that it could be."""
    down, across = _frequencies(phases.shape)
    turned = phases * np.exp(1j * (down * shift[0] + across * shift[1]))
    return -float(turned.real.sum() / abs(phases).sum())
