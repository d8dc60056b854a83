"""`corrfilt denoise`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .._images import TIFF_SUFFIXES
from .._rasters import Raster, encode, read_raster
from .._types import Array
from ..fields import Denoised, denoise_with_report
from ._outputs import check_outputs, write_result
from ._terminal import print_table, say


def run(options: Namespace) -> int:
    source, output = options.source, options.output
    check_outputs([output], [source])
    raster = read_raster(source)
    samples, axis = raster.samples, raster.channel_axis
    if samples.dtype.kind not in "uif":
        raise ValueError(f"{source} holds {samples.dtype.name} but must hold numbers to denoise")
    if output.suffix.lower() not in (*TIFF_SUFFIXES, ".npy"):
        corner = tuple(slice(None if k == axis else 2) for k in range(samples.ndim))
        encode(raster, samples[corner], output)  # Fails before the work if it is going to.

    marker = raster.no_data if options.no_data is None else options.no_data
    noisy, hidden = _visible_part(raster)
    result = denoise_with_report(
        noisy if hidden is None else np.ma.MaskedArray(noisy, hidden),
        options.noise_variance,
        None if options.volume else axis,
        multiplicity=options.multiplicity,
        no_data=marker,
        adaptive=options.adaptive,
    )
    noisy[...] = _as_stored(np.ma.getdata(result.data), noisy, marker)
    write_result(encode(raster, samples, output), output)
    _report(result)
    if raster.is_georeferenced and output.suffix.lower() not in TIFF_SUFFIXES:
        say(f"{output} is no TIFF, so it has none of the GeoTIFF tags.")
    beside = [source.with_suffix(suffix) for suffix in (".tfw", ".pgw", ".jgw", ".wld", ".prj")]
    beside += [Path(f"{source}{suffix}") for suffix in (".aux.xml", ".msk")]
    if names := [file.name for file in beside if file.exists()]:
        say(f"Files beside the input were neither read nor copied: {', '.join(names)}.")
    return 0


def _visible_part(raster: Raster) -> tuple[Array, Array | None]:
    """A view of the samples without any alpha, and where that or a mask hides them."""
    samples, axis, shown = raster.samples, raster.channel_axis, raster.valid
    if shown is not None and axis is not None and shown.ndim < samples.ndim:
        shown = np.expand_dims(shown, axis)
    if raster.has_alpha and axis is not None:
        samples, alpha = np.split(samples, [-1], axis)
        shown = alpha > 0 if shown is None else shown & (alpha > 0)
    return samples, None if shown is None or shown.all() else np.broadcast_to(~shown, samples.shape)


def _as_stored(values: Array, before: Array, marker: float | None) -> Array:
    """Rounded to what their type can hold. No sample that was data may turn into the marker."""
    if before.dtype.kind == "f":
        return values
    limits = np.iinfo(before.dtype)
    top = np.nextafter(float(limits.max), 0) if limits.bits == 64 else limits.max
    stored: Array = np.rint(values, out=values).clip(limits.min, top).astype(before.dtype)
    if marker is not None:
        lost = (stored == marker) & (before != marker)
        stored[lost] = np.where(before[lost] > marker, marker + 1, marker - 1)
    return stored


def _report(result: Denoised) -> None:
    def listed(values: Any, spec: str) -> str:
        return " x ".join(format(value, spec) for value in values)

    if not result.fields:
        say("The data is constant or free of noise, so it is unchanged.")
        return
    print_table(
        [("component", "rho", "multiplicity", "interval", "variance", "signal to noise")]
        + [
            (
                index,
                listed(field.rho, ".5f"),
                listed(field.multiplicity, "d"),
                listed(field.intervals(), ".3g"),
                f"{field.variance:.4g}",
                f"{field.snr:.3g}",
            )
            for index, field in enumerate(result.fields, 1)
        ]
    )
    print()
    bands = enumerate(zip(result.noise_variance, result.error_variance, strict=True), 1)
    print_table(
        [("band", "noise variance", "predicted error variance")]
        + [(band, f"{noise:.4g}", f"{error:.4g}") for band, (noise, error) in bands]
    )
