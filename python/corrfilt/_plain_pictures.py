"""PNG and JPEG files that need only decoding.

To load Pillow takes longer than all the rest of a small job, and to open a file with it longer than
to decode a small one. So these go straight to libpng and libjpeg, and their headers are read only
as far as it takes to tell them from the others.
"""

from pathlib import Path

from ._types import Array

_PNG_START, _JPEG_START, _JPEG_END = b"\x89PNG\r\n\x1a\n", b"\xff\xd8", b"\xff\xd9"
_MOST_PIXELS = 1 << 26  # Pillow knows which of the larger ones to refuse.

# Markers: frames that are baseline, extended or progressive; and Huffman and quantisation tables,
# the restart interval, JFIF, the colour profile and comments.
_JPEG_FRAMES = (b"\xff\xc0", b"\xff\xc1", b"\xff\xc2")
_JPEG_HARMLESS = (b"\xff\xc4", b"\xff\xdb", b"\xff\xdd", b"\xff\xe0", b"\xff\xe2", b"\xff\xfe")
_JPEG_SCAN = b"\xff\xda"


def plain_pixels(file: Path) -> Array | None:
    """None for any other file, such as one that may have to be turned."""
    import imagecodecs

    with file.open("rb", buffering=0) as stream:
        contents = stream.read(len(_PNG_START))
        if not contents.startswith((_PNG_START, _JPEG_START)):
            return None
        contents += stream.readall()
    pixels: Array | None = None
    if _is_plain_png(contents):
        pixels = imagecodecs.png_decode(contents)
    elif _is_plain_jpeg(contents):
        pixels = imagecodecs.jpeg8_decode(contents)
    return pixels


def _is_plain_png(contents: bytes) -> bool:
    number, place = int.from_bytes, len(_PNG_START)
    width, height = number(contents[16:20]), number(contents[20:24])
    if not contents.startswith(_PNG_START) or width * height > _MOST_PIXELS:
        return False
    while (kind := contents[place + 4 : place + 8]) not in (b"IDAT", b"eXIf", b""):
        place += 12 + number(contents[place : place + 4])
    return kind == b"IDAT"


def _is_plain_jpeg(contents: bytes) -> bool:
    number, place = int.from_bytes, len(_JPEG_START)
    # libjpeg would make up the rest of a file that is cut short.
    if not (contents.startswith(_JPEG_START) and contents.endswith(_JPEG_END)):
        return False
    while (marker := contents[place : place + 2]) in _JPEG_FRAMES + _JPEG_HARMLESS:
        if marker in _JPEG_FRAMES:
            frame = contents[place + 4 : place + 10]
            bits, pixels, bands = frame[:1], number(frame[1:3]) * number(frame[3:5]), frame[5:]
            if number(bits) != 8 or pixels > _MOST_PIXELS or number(bands) not in (1, 3):
                return False
        place += 2 + number(contents[place + 2 : place + 4])
    return marker == _JPEG_SCAN
