"""The shift between two images."""

from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array
from ._results import Registration


def register(reference: ArrayLike, moving: ArrayLike) -> Registration:
    """Find how far `moving` is displaced from `reference`, by phase correlation.

    Both are finite and of one shape, and colour becomes luminance. The shift is found to a fraction
    of a pixel, and must be less than half of each side. Gain and offset do not matter, and the
    images need no window.
    """
    found = _core.register(as_array(reference, "reference"), as_array(moving, "moving"))
    return Registration(*found)
