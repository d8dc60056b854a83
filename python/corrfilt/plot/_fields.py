"""The Wiener filter's error on autoregressive fields: Andriyanov and Vasiliev's Figures 1 to 3."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..fields import ARField
from ._canvas import new_axes

_DASHES = ("-", "--", ":", "-.")


def error_by_interval(
    intervals: ArrayLike | None = None,
    snr: float = 0.1,
    dimensions: Sequence[int] = (1, 2, 3, 4),
    multiplicities: Sequence[int] = (1, 2),
    *,
    ax: Axes | None = None,
) -> Axes:
    """`wiener_error` against the correlation interval of every axis, by default from 1 to 500."""
    lags = np.geomspace(1, 500, 60) if intervals is None else np.ravel(intervals)
    ax = ax or new_axes()
    for (colour, axes), (dash, m) in product(enumerate(dimensions), enumerate(multiplicities)):
        errors = [_field(lag, axes, m).wiener_error(snr) for lag in lags]
        ax.loglog(lags, errors, f"C{colour}{_DASHES[dash % 4]}", label=f"N = {axes}, m = {m}")
    return _labelled(ax, "correlation interval", f"signal to noise {snr:g}")


def error_by_snr(
    snr: ArrayLike | None = None,
    interval: float = 50,
    dimension: int = 3,
    multiplicities: Sequence[int] = (1, 2, 3),
    *,
    ax: Axes | None = None,
) -> Axes:
    """`wiener_error` against the signal-to-noise ratio, by default from 0.001 to 10."""
    ratios = np.geomspace(1e-3, 10, 100) if snr is None else np.ravel(snr)
    ax = ax or new_axes()
    for m in multiplicities:
        ax.loglog(ratios, _field(interval, dimension, m).wiener_error(ratios), label=f"m = {m}")
    return _labelled(ax, "signal to noise", f"N = {dimension}, interval {interval:g}")


def error_by_dimension(
    dimensions: Sequence[int] = (1, 2, 3, 4),
    interval: float = 100,
    snr: float = 0.01,
    multiplicities: Sequence[int] = (1, 2),
    *,
    ax: Axes | None = None,
) -> Axes:
    """`wiener_error` against the number of axes."""
    ax = ax or new_axes()
    for m in multiplicities:
        errors = [_field(interval, axes, m).wiener_error(snr) for axes in dimensions]
        ax.semilogy(dimensions, errors, "o-", label=f"m = {m}")
    ax.set_xticks(dimensions)
    return _labelled(ax, "dimensions", f"interval {interval:g}, signal to noise {snr:g}")


def _field(interval: float, axes: int, multiplicity: int) -> ARField:
    return ARField.from_intervals([interval] * axes, multiplicity)


def _labelled(ax: Axes, across: str, title: str) -> Axes:
    ax.set(xlabel=across, ylabel="error variance over the field's", title=title)
    ax.legend(fontsize="small")
    return ax
