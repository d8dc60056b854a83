"""Arguments as the arrays that the core takes. The core checks their types and sizes."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from ._types import Array, Floats, Images
lazy from ._images import pixels_of


def as_array(value: ArrayLike, name: str, channel_axis: int | None = None) -> Array:
    """A plain array, with any channel axis last. Copies only what the core cannot read."""
    if type(value) is np.ndarray:
        array = value
    elif isinstance(value, str | os.PathLike):
        raise ValueError(f"{name} is the path {value!r} but must be an array; see read_image")
    elif isinstance(value, np.ndarray) and np.ma.isMaskedArray(value):  # numpy.ma is slow to load.
        array = np.ma.filled(value.astype(np.promote_types(value.dtype, np.float32)), np.nan)
    elif (pillow := sys.modules.get("PIL.Image")) and isinstance(value, pillow.Image):
        # One bit stays boolean, as a mask.
        array = np.asarray(value) if value.mode == "1" else pixels_of(value)
    else:
        array = np.asarray(value)
    if array.itemsize > 8 and array.dtype.kind == "f":
        array = array.astype(np.float64)
    if channel_axis is None:
        return array
    if array.ndim != 3:
        raise ValueError(f"{name} has shape {array.shape} but needs 3 axes with channel_axis")
    if not isinstance(channel_axis, int | np.integer) or not -3 <= channel_axis < 3:
        raise ValueError(f"channel_axis is {channel_axis!r} but must be an integer from -3 to 2")
    return np.moveaxis(array, channel_axis, -1)


def as_images(images: Images, name: str, channel_axis: int | None = None) -> list[Array]:
    """Many images, from a sequence or from an array with the image index first."""
    return list(as_batch(images, name, channel_axis))


def as_batch(images: Images, name: str, channel_axis: int | None = None) -> Array | list[Array]:
    """As `as_images`, but a stack stays one array, which the core takes apart far more quickly."""
    if channel_axis is not None:
        return [as_array(x, f"an item of {name}", channel_axis) for x in as_batch(images, name)]
    many: Any = images
    if not isinstance(many, np.ndarray) and hasattr(many, "__array_interface__"):
        many = np.asarray(many)
    if isinstance(many, np.ndarray) and many.dtype != object and many.size:
        if many.ndim < 2:
            raise ValueError(f"{name} has shape {many.shape} but must be a sequence of images")
        colour = many.ndim == 3 and many.shape[2] in (1, 3, 4)
        if many.ndim == 2 or colour:
            raise ValueError(
                f"{name} has shape {many.shape}, which is one {'colour ' * colour}image, but must "
                "be many; put the image, or each of them, in a list"
            )
        return as_array(many, name)
    if isinstance(many, str) or not isinstance(many, Iterable):
        raise ValueError(f"{name} is {many!r} but must be a sequence of images")
    return [as_array(image, f"an item of {name}") for image in many]


def as_boxes(boxes: ArrayLike, name: str) -> Floats:
    """An (n, 4) array."""
    try:
        if np.iscomplexobj(boxes):
            raise TypeError
        array = np.asarray(boxes, dtype=np.float64)
    except TypeError, ValueError:
        raise ValueError(f"{name} must be rows of 4 real numbers: x, y, width, height") from None
    if array.size == 0:
        return array.reshape(0, 4)
    if array.ndim != 2 or array.shape[1] != 4:
        raise ValueError(f"{name} has shape {array.shape} but must be (n, 4): x, y, width, height")
    return array


def as_count(count: int | None, name: str) -> int | None:
    if count is None:
        return None
    if not isinstance(count, int | np.integer):
        raise ValueError(f"{name} is {count!r} but must be an integer")
    return max(-sys.maxsize, min(int(count), sys.maxsize))


def as_integer(value: int, name: str) -> int:
    count = as_count(value, name)
    if count is None:
        raise ValueError(f"{name} is None but must be an integer")
    return count


def as_number(value: object, name: str) -> float:
    if type(value) is float:
        return value
    is_array = isinstance(value, np.ndarray | np.generic)
    is_real = not is_array or (
        (array := np.asarray(value)).ndim == 0 and array.dtype.kind in "biuf"
    )
    if is_real and isinstance(value, SupportsFloat):
        with suppress(TypeError, OverflowError):
            return float(value)
    raise ValueError(f"{name} is {value!r} but must be a number")


def as_optional_number(value: object, name: str) -> float | None:
    return None if value is None else as_number(value, name)


def as_numbers(values: Any, name: str) -> list[float]:
    array = np.asarray(values)
    if array.ndim > 1 or array.dtype.kind not in "biuf":
        raise ValueError(f"{name} is {values!r} but must be a real number or a sequence of them")
    return list(map(float, array.ravel().tolist()))


def as_mode(mode: str) -> str:
    return choice(mode, "mode", ("valid", "same", "full"))


def choice(value: str, name: str, allowed: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} is {value!r} but must be one of {', '.join(map(repr, allowed))}")
    return value
