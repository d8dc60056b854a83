"""Turns a box's part of a scene upright, since training takes no angles."""

import numpy as np
lazy from scipy import ndimage

from .._types import Array, Floats


def upright_box(pixels: Array, box: Floats, angle: float) -> tuple[Array, Floats] | None:
    """The box's surroundings, turned back, and the box among them. None if it lies outside."""
    x, y, width, height = box
    centre, (rows, columns) = complex(x + width / 2, y + height / 2), pixels.shape[:2]
    is_inside = 0 <= centre.real <= columns and 0 <= centre.imag <= rows
    if not is_inside or max(width, height) > 2 * max(rows, columns):
        return None
    room = round(max(width, height) / 2) + 8
    down, across = np.indices((round(height) + 2 * room, round(width) + 2 * room)) + 0.5 - room
    turn = np.exp(-1j * np.radians(angle))
    places = centre - (0.5 + 0.5j) + turn * (across - width / 2 + 1j * (down - height / 2))
    reach = round(abs(places - centre).max()) + 4
    top, left = max(round(centre.imag) - reach, 0), max(round(centre.real) - reach, 0)
    around = np.atleast_3d(pixels[top : top + 2 * reach + 1, left : left + 2 * reach + 1])
    bands = [
        ndimage.map_coordinates(band, [places.imag - top, places.real - left], mode="nearest")
        for band in np.moveaxis(around, 2, 0).astype(float)
    ]
    return np.dstack(bands), np.array([[room, room, width, height]])
