"""The arguments of the pulse functions as the core takes them, and back."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from . import _core
from ._arrays import as_integer, as_number, choice
from ._pulse_models import MODELS, DataRange, Model
from ._types import Array


def as_options(
    model: Model, steps: int, data_range: DataRange, images: Iterable[Array]
) -> _core.PulseOptions:
    if data_range is None:
        # The core takes booleans for bytes.
        are_boolean = {image.dtype.kind == "b" for image in images}
        if len(are_boolean) > 1:
            raise ValueError("images mixes booleans with numbers; convert them to one type")
        data_range = 1 if True in are_boolean else None
    return _core.PulseOptions(_as_network(model), as_integer(steps, "steps"), _limits(data_range))


def scaled_if_masked(images: Any, data_range: DataRange) -> Any:
    """Masked bytes become floats on their way to the core, and so would lose their range."""
    if data_range is not None:
        return images
    if isinstance(images, np.ma.MaskedArray) and images.dtype == np.uint8:
        return np.ma.filled(images.astype(np.float32), np.nan) / np.float32(255)
    if isinstance(images, list | tuple) and any(map(np.ma.isMaskedArray, images)):
        return [scaled_if_masked(image, None) for image in images]
    return images


def as_kind(kind: str) -> _core.SignatureKind:
    return _core.SignatureKind[choice(kind, "kind", tuple(_core.SignatureKind.__members__))]


def as_grid(grid: tuple[int, int]) -> tuple[int, int]:
    parts = np.asarray(grid)
    if parts.shape != (2,) or parts.dtype.kind != "i":
        raise ValueError(f"grid is {grid!r} but must be two integers: (rows, columns)")
    return int(parts[0]), int(parts[1])


def model_of(network: _core.PulseNetwork) -> Model:
    """Its name, if it has the usual constants."""
    kind = MODELS[network.model.name]
    model = kind(**{field.name: getattr(network, field.name) for field in fields(kind)})
    return network.model.name if model == kind() else model  # type: ignore[return-value]


def _as_network(model: Model) -> _core.PulseNetwork:
    name = next((name for name, kind in MODELS.items() if isinstance(model, kind)), None)
    if name is None:
        return _core.PulseNetwork(_core.PulseModel[choice(str(model), "model", MODELS)])
    network = _core.PulseNetwork(_core.PulseModel[name])
    for constant, value in vars(model).items():
        if constant == "kernel":
            network.kernel = np.array(value)
        else:
            setattr(network, constant, as_number(value, constant))
    return network


def _limits(data_range: DataRange) -> tuple[float, float] | None:
    if data_range is None:
        return None
    limits = np.asarray(data_range)
    if limits.dtype.kind not in "iuf" or limits.shape not in ((), (2,)):
        raise ValueError(f"data_range is {data_range!r} but must be (low, high), or just high")
    low, high = limits.tolist() if limits.ndim else (0, limits.item())
    return float(low), float(high)
