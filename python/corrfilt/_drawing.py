"""Pictures of results."""

from functools import cache, lru_cache
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ._detections import Detections
from ._types import Array, Floats

# Okabe and Ito's colours, which stay apart for colour-blind readers.
LABEL_COLOURS = ("#F0E442", "#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#D55E00")


def picture_of(scene: Array, zoom: int = 1) -> Image.Image:
    """Any scene as 8-bit colour. Other depths are stretched over all but their extreme values."""
    pixels = np.atleast_3d(scene)
    pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        values = pixels.astype(np.float64)
        finite = values[np.isfinite(values)]
        low, high = np.quantile(finite, [0.001, 0.999]) if finite.size else (0, 1)
        pixels = _bytes((values - low) / (high - low or 1))
    picture = Image.fromarray(pixels).convert("RGB")
    size = zoom * picture.width, zoom * picture.height
    return picture if zoom == 1 else picture.resize(size, Image.Resampling.LANCZOS)


def picture_of_scores(scores: Array) -> Image.Image:
    """0 and below is black, and 1 is white."""
    return Image.fromarray(_bytes(scores))


def draw_detections(picture: Image.Image, found: Detections, names: list[object]) -> None:
    """Boxes in a colour for each of `names`, with their scores, and labels if there are several."""
    columns = (found.boxes, found.labels, found.scores, found.angles)
    for box, label, score, angle in reversed(list(zip(*columns, strict=True))):
        colour = LABEL_COLOURS[names.index(label) % len(LABEL_COLOURS)]
        caption = f"{label} {score:.2f}" if len(names) > 1 else f"{score:.2f}"
        draw_box(picture, box, caption, colour, angle)


def draw_box(
    picture: Image.Image, box: Floats, caption: str, colour: str, angle: float = 0
) -> None:
    """A turned box has a tick that points to its top."""
    x, y, width, height = box.round().tolist()
    draw = ImageDraw.Draw(picture)
    line = 1 if min(width, height) < 30 else max(2, round(min(picture.size) / 600))
    if angle == 0:
        draw.rectangle((x, y, x + width - 1, y + height - 1), outline=colour, width=line)
    else:
        # From the tick's inner end to the top, and once round.
        across, down = np.array([[0, 0, 1, 1, -1, -1, 0], [-0.6, -1, -1, 1, 1, -1, -1]])
        outline = (across * (box[2] - line) + 1j * down * (box[3] - line)) / 2
        points = complex(*(box[:2] + box[2:] / 2)) + outline * np.exp(-1j * np.radians(angle))
        draw.line([(point.real, point.imag) for point in points], colour, line, "curve")
        highest = points[points.imag.argmin()]
        x, y = round(highest.real), round(highest.imag)
    tag = _tag(caption, colour, 5 + 4 * line)
    if tag.width - 4 <= 1.5 * width:  # Or it would hide the neighbours.
        picture.paste(tag, (int(max(x, 0)), int(max(y - tag.height + 1, 0))))


@lru_cache(maxsize=1024)
def _tag(caption: str, colour: str, size: int) -> Image.Image:
    """Setting text takes far longer than drawing a box, and scores recur."""
    _, _, width, height = _font(size).getbbox(caption)
    tag = Image.new("RGB", (width + 4, height + 3), colour)
    ImageDraw.Draw(tag).text((2, 0), caption, "black", _font(size))
    return tag


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def as_png(picture: Image.Image) -> bytes:
    # Pillow would try every filter on every row, which takes twice as long and gains little.
    sub = imagecodecs.PNG.FILTER.SUB
    return bytes(imagecodecs.png_encode(np.asarray(picture), level=1, filter=sub))


def _bytes(shares: Array) -> Array:
    return np.asarray((255 * np.nan_to_num(shares).clip(0, 1)).round().astype(np.uint8))
