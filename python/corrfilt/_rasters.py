"""A file's samples, and what it takes to write others like them."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
lazy import imagecodecs
lazy import tifffile
lazy from PIL import Image

from ._images import ORIENTATION_TAG, TIFF_SUFFIXES, read_image, read_npy
from ._reading import reading
from ._types import Array
lazy from ._tiff import contents_of, full_size

_GDAL_METADATA, _GDAL_NO_DATA = 42112, 42113
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, _GDAL_METADATA, _GDAL_NO_DATA, 50844)
# Name, maker, model, orientation, date, artist, XMP, copyright, ICC profile, and ImageJ's two.
_OTHER_TAGS = (269, 271, 272, ORIENTATION_TAG, 306, 315, 700, 33432, 34675, 50838, 50839)
_LOSSLESS = ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "ZSTD", "LZMA")
_PICTURE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
}


@dataclass
class Raster:
    samples: Array
    channel_axis: int | None
    has_alpha: bool = False
    """As the last channel."""
    no_data: float | None = None
    valid: Array | None = None
    """A TIFF's mask of rows and columns."""
    tiff_options: dict[str, Any] = field(default_factory=dict)
    icc_profile: bytes | None = None
    exif: bytes = b""

    @property
    def is_georeferenced(self) -> bool:
        return any(tag[0] in _GEOTIFF_TAGS for tag in self.tiff_options.get("extratags", ()))


def read_raster(file: Path) -> Raster:
    suffix = file.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        with reading(file):
            return _read_tiff(file)
    if suffix == ".npy":
        with reading(file):
            samples = read_npy(file)
        return Raster(samples, 2 if samples.ndim == 3 else None)

    samples = read_image(file)
    with reading(file), Image.open(file) as picture:
        if getattr(picture, "is_animated", False) and picture.format != "MPO":
            raise ValueError("it is an animation, not one image")
        if samples.ndim == 3 and picture.mode in ("L", "LA"):
            samples = samples[..., [0, 3]]
        exif = picture.getexif()
        exif.pop(ORIENTATION_TAG, None)  # The samples are upright now.
        return Raster(
            samples,
            2 if samples.ndim == 3 else None,
            exif=exif.tobytes() if exif else b"",
            has_alpha=samples.shape[2:] in ((2,), (4,)),
            icc_profile=None if picture.mode == "CMYK" else picture.info.get("icc_profile"),
        )


def _read_tiff(file: Path) -> Raster:
    with tifffile.TiffFile(file) as tiff:
        if contents_of(tiff, file).is_cut_short:
            raise ValueError("it is cut short")
        images = full_size(tiff.series)
        masks = [series for series in tiff.series if series.keyframe.subfiletype == 4]
        if len(images) != 1:
            raise ValueError(
                f"it holds {len(images)} separate images but must hold one, or a stack"
            )
        series, page = images[0], images[0].keyframe
        if series.kind == "ome" and [
            (plane.parent, plane.index) if plane else None for plane in series
        ] != [(tiff, index) for index in range(len(series))]:
            raise ValueError("its OME description places planes out of order or in other files")
        # ImageJ's palettes only colour intensities.
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not tiff.is_imagej:
            raise ValueError("it holds a palette's indices, which are not quantities")
        tags = page.tags
        options = {
            "photometric": "rgb" if page.photometric.name == "YCBCR" else page.photometric,
            "planarconfig": page.planarconfig if page.samplesperpixel > 1 else None,
            "extrasamples": page.extrasamples or None,
            "compression": page.compression if page.compression.name in _LOSSLESS else "zlib",
            "predictor": page.predictor > 1 and page.compression.name in _LOSSLESS,
            "tile": (page.tilelength, page.tilewidth) if page.is_tiled else None,
            "resolution": page.resolution,
            "resolutionunit": page.resolutionunit,
            "description": page.description.encode() or None,
            "byteorder": tiff.byteorder,
            "bigtiff": tiff.is_bigtiff,
            "metadata": None,
            "colormap": page.colormap,
            "extratags": [_kept(tags[c]) for c in _GEOTIFF_TAGS + _OTHER_TAGS if c in tags],
        }
        axes = series.axes
        bands = [axes.index(name) for name in "SC" if name in axes] + [2] * (axes == "YXQ")
        no_data = tags.valueof(_GDAL_NO_DATA)
        return Raster(
            series.asarray(),
            bands[0] if bands else None,
            has_alpha=bool(page.extrasamples) and page.extrasamples[-1] in (1, 2),
            no_data=None if no_data is None else float(no_data),
            valid=masks[0].asarray().astype(bool) if masks else None,
            tiff_options=options,
        )


def _kept(tag: Any) -> tuple[Any, ...]:
    if tag.code != _GDAL_METADATA:
        return tuple(tag.astuple())
    current = re.sub(r'<Item name="STATISTICS_[^>]*>[^<]*</Item>\s*', "", tag.value)
    return tag.code, "s", 0, current.encode(), True


def encode(raster: Raster, samples: Array, output: Path) -> bytes:
    """The file that `output`'s suffix asks for. Fails unless that keeps their type and bands."""
    stream, suffix = io.BytesIO(), output.suffix.lower()
    if suffix == ".npy":
        np.save(stream, samples)
    elif suffix in TIFF_SUFFIXES:
        _write_tiff(stream, raster, samples)
    else:
        is_planar = raster.channel_axis == 0
        _write_picture(
            stream, np.moveaxis(samples, 0, -1) if is_planar else samples, raster, output
        )
    return stream.getvalue()


def _write_tiff(stream: io.BytesIO, raster: Raster, samples: Array) -> None:
    bands = samples.shape[-1] if raster.channel_axis is not None else 1
    options = raster.tiff_options or {
        "photometric": "rgb" if bands - raster.has_alpha == 3 else "minisblack",
        "planarconfig": "contig" if bands > 1 else None,
        "extrasamples": ["unassalpha"] if raster.has_alpha else None,
        "compression": "zlib",
        "iccprofile": raster.icc_profile,
    }
    tifffile.imwrite(stream, samples, **options)
    if raster.valid is not None:
        stream.seek(0)
        tifffile.imwrite(
            stream, raster.valid, append=True, photometric="mask", subfiletype=4, metadata=None
        )


def _write_picture(stream: io.BytesIO, samples: Array, raster: Raster, output: Path) -> None:
    kind = Image.registered_extensions().get(output.suffix.lower())
    bands = samples.shape[2] if samples.ndim == 3 else 1
    is_image = samples.ndim == 2 + (raster.channel_axis is not None) and 1 <= bands <= 4
    is_image &= raster.has_alpha == (bands in (2, 4))
    is_deep = samples.dtype.name == "uint16" or (kind == "PPM" and samples.dtype.name == "int32")
    if is_image and kind == "PNG" and is_deep:
        stream.write(imagecodecs.png_encode(np.ascontiguousarray(samples, np.uint16)))
        return
    holds = {"PNG": (1, 2, 3, 4), "WEBP": (3, 4), "JPEG2000": (1, 2, 3, 4)}
    holds |= dict.fromkeys(("JPEG", "BMP", "PPM"), (1, 3))
    depth_fits = samples.dtype == np.uint8 or (is_deep and bands == 1 and kind == "PPM")
    if not (is_image and depth_fits and bands in holds.get(kind or "", ())):
        raise ValueError(
            f"{output} cannot hold {samples.dtype.name} of shape {samples.shape} as it is; "
            "write a .tif or a .npy"
        )
    pixels = samples.reshape(samples.shape[:2]) if bands == 1 else samples
    Image.fromarray(pixels.clip(0, 65535) if is_deep else pixels).save(
        stream,
        kind,
        icc_profile=raster.icc_profile,
        exif=raster.exif,
        **_PICTURE_OPTIONS.get(kind or "", {}),
    )
