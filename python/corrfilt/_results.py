"""The results that the native functions and the reference share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Peaks:
    """The peaks of a plane, highest first."""

    positions: Floats
    """(n, 2): row and column."""
    values: Floats
    """(n,): the plane's own values, not interpolated ones."""

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True, eq=False)
class PlaneStatistics:
    """A row for each image. An intensity is the square of a value in the correlation plane."""

    centre_intensity: Floats
    """The intensity at zero shift."""
    peak_intensity: Floats
    """The largest intensity anywhere in the plane."""
    peak_position: Array
    """(n, 2): the row and column of that peak."""
    n: Floats
    """How many standard deviations the peak lies above the plane's mean intensity."""
    psr: Floats
    """The same, among the other intensities of the 11 x 11 square around it."""


@dataclass(frozen=True, eq=False)
class ScatterReduction[FilterType]:
    """The result of `reduce_scatter`. Its arrays have a row for each round, plain MACE first."""

    filter: FilterType
    """The `Filter` of the last round."""
    weights: Floats
    """(rounds, n): each image's weight."""
    energies: Floats
    """(rounds, n): each image's correlation energy."""
    mean_energy: Floats
    """The mean of each round's energies."""
    scatter: Floats
    """The variance of each round's energies."""


@dataclass(frozen=True, eq=False)
class Cascade[FilterType]:
    """MACE in two stages. Its spectrum is `prefilter * projection.spectrum`."""

    prefilter: Floats
    """D^-1/2 at each frequency."""
    whitened: Floats
    """The padded images, after the prefilter."""
    projection: FilterType
    """Their projection SDF."""


@dataclass(frozen=True)
class Registration:
    """The result of `register`."""

    shift: tuple[float, float]
    """Rows and columns: what the reference shows at p, the moving image shows at p + shift."""
    quality: float
    """1 for a shifted copy, near 0 for unrelated images, and 0 if either is flat."""


class ConvergenceError(np.linalg.LinAlgError):
    """An iteration did not reach its tolerance."""


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    """Eigenpairs, which unpack as `values, vectors`. A stack's leading axes come first in each."""

    values: Floats
    """Ascending."""
    vectors: Floats
    """A column for each value. Its element of the largest magnitude is positive."""
    residuals: Floats
    """|a v - value v| as the iteration left it, without the rounding of the reduction around it."""
    iterations: Array
    """The Newton steps that each pair took."""

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.values, self.vectors))


@dataclass(frozen=True, eq=False)
class RecoveredPairs(Eigenpairs):
    """The result of `newton_pairs`."""

    rounds: Array
    """The round in which each pair was found, from 1."""


@dataclass(frozen=True, eq=False)
class NewtonIteration:
    """The result of `newton`: an eigenvalue, its vector, and the way to them."""

    value: float
    vector: Floats
    shifts: Floats
    """The shift at the start, and after each step."""
    residuals: Floats
    """|(shift I - a) x| at those times."""


class Starts(NamedTuple):
    """The result of `starts`: a first guess at each eigenpair."""

    shifts: Floats
    vectors: Floats
    """Orthonormal, a column for each shift."""
