"""Pictures of results."""

import io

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
    return picture.resize((zoom * picture.width, zoom * picture.height), Image.Resampling.LANCZOS)


def picture_of_scores(scores: Array) -> Image.Image:
    """0 and below is black, and 1 is white."""
    return Image.fromarray(_bytes(scores))


def draw_detections(picture: Image.Image, found: Detections, names: list[object]) -> None:
    """Boxes in a colour for each of `names`, with their scores, and labels if there are several."""
    for box, label, score in reversed(
        list(zip(found.boxes, found.labels, found.scores, strict=True))
    ):
        colour = LABEL_COLOURS[names.index(label) % len(LABEL_COLOURS)]
        draw_box(picture, box, f"{label} {score:.2f}" if len(names) > 1 else f"{score:.2f}", colour)


def draw_box(picture: Image.Image, box: Floats, caption: str, colour: str) -> None:
    x, y, width, height = box.round().tolist()
    draw = ImageDraw.Draw(picture)
    line = 1 if min(width, height) < 30 else max(2, round(min(picture.size) / 600))
    draw.rectangle((x, y, x + width - 1, y + height - 1), outline=colour, width=line)
    font = ImageFont.load_default(5 + 4 * line)
    _, _, text_width, text_height = draw.textbbox((0, 0), caption, font)
    if text_width > 1.5 * width:
        return  # It would hide the neighbours.
    left, top = max(x, 0), max(y - text_height - 2, 0)
    draw.rectangle((left, top, left + text_width + 3, top + text_height + 2), colour)
    draw.text((left + 2, top), caption, "black", font)


def as_png(picture: Image.Image) -> bytes:
    contents = io.BytesIO()
    picture.save(contents, "PNG", compress_level=3)
    return contents.getvalue()


def _bytes(shares: Array) -> Array:
    return np.asarray((255 * np.nan_to_num(shares).clip(0, 1)).round().astype(np.uint8))
