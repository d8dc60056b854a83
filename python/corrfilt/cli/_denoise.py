from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ._paths import check_outputs, write_result
from ._terminal import print_table, say

if TYPE_CHECKING:
    from .._rasters import Raster
    from .._types import Array
    from ..fields import Denoised


def denoise(
    source: Annotated[Path, typer.Argument(help="An image, a TIFF stack, or a .npy of any shape.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Its suffix names the format.")
    ],
    noise_variance: Annotated[
        list[float] | None,
        typer.Option(metavar="V", help="Instead of estimating it. Once, or once for each band."),
    ] = None,
    multiplicity: Annotated[
        int | None, typer.Option(metavar="M", help="Of every axis's root, instead of choosing.")
    ] = None,
    no_data: Annotated[
        float | None, typer.Option(metavar="VALUE", help="Instead of a GeoTIFF's own marker.")
    ] = None,
    adaptive: Annotated[
        bool, typer.Option(help="Let the variance follow the image from place to place.")
    ] = True,
    volume: Annotated[
        bool, typer.Option("--volume", help="Take the bands for a third axis of space.")
    ] = False,
) -> None:
    """Remove white noise, and print the fitted model and the predicted error.

    The output has the input's type of samples, its bands, and its GeoTIFF tags.
    """
    import numpy as np

    from .._images import TIFF_SUFFIXES
    from .._rasters import encode, read_raster
    from ..fields import denoise_with_report

    check_outputs([output], [source])
    raster = read_raster(source)
    samples, axis = raster.samples, raster.channel_axis
    if samples.dtype.kind not in "uif":
        raise ValueError(f"{source} holds {samples.dtype.name} but must hold numbers to denoise")
    if output.suffix.lower() not in (*TIFF_SUFFIXES, ".npy"):
        corner = tuple(slice(None if k == axis else 2) for k in range(samples.ndim))
        encode(raster, samples[corner], output)  # Fails before the work if it is going to.

    marker = raster.no_data if no_data is None else no_data
    noisy, hidden = _visible_part(raster)
    result = denoise_with_report(
        noisy if hidden is None else np.ma.MaskedArray(noisy, hidden),
        noise_variance or None,
        None if volume else axis,
        multiplicity=multiplicity,
        no_data=marker,
        adaptive=adaptive,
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


def _visible_part(raster: "Raster") -> tuple["Array", "Array | None"]:
    """A view of the samples without any alpha, and where that or a mask hides them."""
    import numpy as np

    samples, axis, shown = raster.samples, raster.channel_axis, raster.valid
    if shown is not None and axis is not None and shown.ndim < samples.ndim:
        shown = np.expand_dims(shown, axis)
    if raster.has_alpha and axis is not None:
        samples, alpha = np.split(samples, [-1], axis)
        shown = alpha > 0 if shown is None else shown & (alpha > 0)
    return samples, None if shown is None or shown.all() else np.broadcast_to(~shown, samples.shape)


def _as_stored(values: "Array", before: "Array", marker: float | None) -> "Array":
    """Rounded to what their type can hold. No sample that was data may turn into the marker."""
    import numpy as np

    if before.dtype.kind == "f":
        return values
    limits = np.iinfo(before.dtype)
    top = np.nextafter(float(limits.max), 0) if limits.bits == 64 else limits.max
    stored: Array = np.rint(values, out=values).clip(limits.min, top).astype(before.dtype)
    if marker is not None:
        lost = (stored == marker) & (before != marker)
        stored[lost] = np.where(before[lost] > marker, marker + 1, marker - 1)
    return stored


def _report(result: "Denoised") -> None:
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
