"""PNG, JPEG and TIFF files that need only decoding.

To load Pillow or tifffile takes longer than all the rest of a small job, and to open a file with
them longer than to decode a small one. So these go straight to libpng, libjpeg and libtiff, and
their headers are read only as far as it takes to tell them from the others.
"""

import math
import os
import struct
from contextlib import suppress
from pathlib import Path

from ._types import Array

_PNG_START, _JPEG_START, _JPEG_END = b"\x89PNG\r\n\x1a\n", b"\xff\xd8", b"\xff\xd9"
_MOST_PIXELS = 1 << 26  # Pillow knows which of the larger ones to refuse.

# Markers: frames that are baseline, extended or progressive; and Huffman and quantisation tables,
# the restart interval, JFIF, the colour profile and comments.
_JPEG_FRAMES = (b"\xff\xc0", b"\xff\xc1", b"\xff\xc2")
_JPEG_HARMLESS = (b"\xff\xc4", b"\xff\xdb", b"\xff\xdd", b"\xff\xe0", b"\xff\xe2", b"\xff\xfe")
_JPEG_SCAN = b"\xff\xda"

_TIFF_START = b"II*\0"
_MOST_TIFF_BYTES = 16 << 20  # Larger images gain from being read in parts, on several threads.
_WIDTH, _HEIGHT, _BITS, _PHOTOMETRIC, _SAMPLES = 256, 257, 258, 262, 277
# Tags: the size, the strips and the predictor; the resolution, the software and the date.
_TIFF_HARMLESS = {_WIDTH, _HEIGHT, 273, 278, 279, 317, 282, 283, 296, 305, 306}
# Tags with the values that they may have: the kind of subfile, the compression, the orientation,
# interleaving, and the samples' format.
_TIFF_PLAIN = {254: {0}, 259: {1, 5, 8, 32773}, 274: {1}, 284: {1}, 339: {1, 2, 3}}
_TIFF_PLAIN |= {_BITS: {8, 16, 32}, _PHOTOMETRIC: {1, 2}, _SAMPLES: {1, 3}}


def plain_pixels(file: Path) -> Array | None:
    """None for any other file, such as one that may have to be turned."""
    import imagecodecs

    if not file.is_file():  # A pipe can be read only once.
        return None
    pixels: Array | None = None
    with file.open("rb", buffering=0) as stream:
        start = os.pread(stream.fileno(), len(_PNG_START), 0)
        if start == _PNG_START and _is_plain_png(contents := stream.readall()):
            pixels = imagecodecs.png_decode(contents)
        elif start.startswith(_JPEG_START) and _is_plain_jpeg(contents := stream.readall()):
            pixels = imagecodecs.jpeg8_decode(contents)
        elif _is_plain_tiff(stream.fileno()):
            with suppress(
                imagecodecs.TiffError, IndexError
            ):  # tifffile tells better what is wrong.
                pixels = imagecodecs.tiff_decode(stream.readall())
    return pixels


def is_plain_tiff(file: Path) -> bool:
    """Such a file holds one small image."""
    with suppress(OSError), file.open("rb", buffering=0) as stream:
        return _is_plain_tiff(stream.fileno())
    return False


def _is_plain_tiff(descriptor: int) -> bool:
    def number(place: int, length: int) -> int:
        return int.from_bytes(os.pread(descriptor, length, place), "little")

    if os.pread(descriptor, 4, 0) != _TIFF_START:
        return False
    directory = number(4, 4)
    length = 12 * number(directory, 2)
    entries = os.pread(descriptor, length + 4, directory + 2)
    if entries[length:] != bytes(4):  # The place of a next page.
        return False
    tags = {}
    for tag, kind, count, value in struct.iter_unpack("<HHII", entries[:length]):
        if tag in _TIFF_PLAIN and count > 2:  # One for each sample, which lie elsewhere.
            value = number(value, 2)
        tags[tag] = value & 0xFFFF if kind == 3 else value
        if tag not in _TIFF_HARMLESS and tags[tag] not in _TIFF_PLAIN.get(tag, ()):
            return False
    bits = math.prod(tags.get(tag, 0) for tag in (_WIDTH, _HEIGHT, _BITS)) * tags.get(_SAMPLES, 1)
    return _PHOTOMETRIC in tags and 0 < bits <= 8 * _MOST_TIFF_BYTES


def _is_plain_png(contents: bytes) -> bool:
    number, place = int.from_bytes, len(_PNG_START)
    width, height = number(contents[16:20]), number(contents[20:24])
    if width * height > _MOST_PIXELS:
        return False
    while (kind := contents[place + 4 : place + 8]) not in (b"IDAT", b"eXIf", b""):
        place += 12 + number(contents[place : place + 4])
    return kind == b"IDAT"


def _is_plain_jpeg(contents: bytes) -> bool:
    number, place = int.from_bytes, len(_JPEG_START)
    # libjpeg would make up the rest of a file that is cut short.
    if not contents.endswith(_JPEG_END):
        return False
    while (marker := contents[place : place + 2]) in _JPEG_FRAMES + _JPEG_HARMLESS:
        if marker in _JPEG_FRAMES:
            frame = contents[place + 4 : place + 10]
            bits, pixels, bands = frame[:1], number(frame[1:3]) * number(frame[3:5]), frame[5:]
            if number(bits) != 8 or pixels > _MOST_PIXELS or number(bands) not in (1, 3):
                return False
        place += 2 + number(contents[place + 2 : place + 4])
    return marker == _JPEG_SCAN
