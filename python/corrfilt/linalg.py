"""Symmetric eigenproblems, by the modified Newton iteration.

`eigh` is the solver. The other functions expose the steps of Baik's paper. All work in float64.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array, as_count, as_integer, as_optional_number, choice
from ._results import ConvergenceError, Eigenpairs, NewtonIteration, RecoveredPairs, Starts
from ._types import Array, Floats, StartKind, Which

__all__ = [
    "Circulant",
    "ConvergenceError",
    "Eigenpairs",
    "NewtonIteration",
    "RecoveredPairs",
    "Starts",
    "eigh",
    "newton",
    "newton_pairs",
    "optimal_circulant",
    "starts",
    "superoptimal_circulant",
]

_ENDS = _core.Which.__members__


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    k: int | None = None,
    which: Which = "largest",
    *,
    start: Any = None,
) -> Eigenpairs:
    """The eigenpairs of a real symmetric matrix, or of each in a stack.

    Args:
        a: (n, n), or (..., n, n).
        b: Positive definite: solves a v = value b v, with v' b v = 1. One matrix, or one for each.
        k: How many pairs to find at the end that `which` names, or at each. All of them if None.
        which: "largest", "smallest" or "both".
        start: An earlier result, NumPy's too, or columns near some of the wanted vectors.

    Raises:
        ConvergenceError: Instead of ever giving a pair that did not converge.
    """
    matrices = as_array(a, "a")
    stack = matrices.shape[:-2]
    start = getattr(start, "vectors", getattr(start, "eigenvectors", start))
    if start is not None and np.ndim(start) == 1:
        start = as_array(start, "start")[:, None]
    values, vectors, residuals, iterations = _core.eigh(
        _as_bands(a if matrices.dtype.hasobject else matrices, "a", stack),
        None if b is None else _as_bands(b, "b", stack),
        as_count(k, "k"),
        _ENDS[choice(which, "which", _ENDS)],
        None if start is None else _as_bands(start, "start", stack),
    )
    if not stack:
        return Eigenpairs(values, vectors[:, :, 0], residuals, iterations)
    n, count = vectors.shape[:2]
    return Eigenpairs(
        values.reshape(*stack, count),
        vectors.transpose(2, 0, 1).reshape(*stack, n, count),
        residuals.reshape(*stack, count),
        iterations.reshape(*stack, count),
    )


def newton(
    a: ArrayLike,
    start: ArrayLike,
    shift: float | None = None,
    *,
    tolerance: float | None = None,
    max_iterations: int = 60,
    safeguard: bool = True,
) -> NewtonIteration:
    """Iterate to the eigenpair that a start leads to, and record the way there.

    Args:
        a: A symmetric matrix.
        start: A vector of any length but zero.
        shift: The first one: the start's Rayleigh quotient if None.
        tolerance: The residual to stop at: 4 eps |a|_F if None.
        max_iterations: After this many steps, `ConvergenceError` is raised.
        safeguard: Take another shift for one step when the residual hardly falls. Without this, a
            start midway between two pairs never moves.
    """
    vector = as_array(start, "start")
    if vector.ndim != 1 or vector.dtype.kind not in "biuf":
        raise ValueError(
            f"start is {vector.dtype} of shape {vector.shape} but must be a real vector"
        )
    options = _newton_options(tolerance, max_iterations, safeguard)
    return NewtonIteration(
        *_core.newton(
            _as_bands(a, "a"), vector.tolist(), as_optional_number(shift, "shift"), options
        )
    )


def starts(a: ArrayLike, kind: StartKind = "diagonal") -> Starts:
    """The eigenpairs of the diagonal of `a`, or of its "optimal" or "superoptimal" circulant."""
    return Starts(*_core.starts(_as_bands(a, "a"), _start_kind(kind)))


def newton_pairs(
    a: ArrayLike,
    kind: StartKind = "diagonal",
    *,
    recover: bool = True,
    tolerance: float | None = None,
    max_iterations: int = 60,
    safeguard: bool = True,
) -> RecoveredPairs:
    """Run `newton` from all `starts` of a kind at once, and keep the distinct pairs.

    Many starts lead to the same pair. With `recover`, those are made orthogonal to the pairs that
    were kept and run again, until none is missing. `eigh` is several times faster.
    """
    options = _newton_options(tolerance, max_iterations, safeguard)
    found = _core.newton_pairs(_as_bands(a, "a"), _start_kind(kind), bool(recover), options)
    return RecoveredPairs(*found)


class Circulant:
    """A symmetric circulant matrix.

    Attributes:
        eigenvalues: The one at index k belongs to the waves of k periods.
    """

    def __init__(self, native: _core.Circulant) -> None:
        self._native = native
        self.eigenvalues = native.eigenvalues()

    @cached_property
    def column(self) -> Floats:
        """The matrix's first, which `scipy.linalg.circulant` expands."""
        return self._native.column()

    def __reduce__(self) -> tuple[Any, ...]:
        return optimal_circulant, (self.column,)

    def inverse(self) -> Circulant:
        """The inverse, which is a circulant too."""
        return Circulant(self._native.inverse())

    def solve(self, b: ArrayLike) -> Floats:
        """The inverse times a vector, or times each column of a matrix, by FFT."""
        return self._native.solve(_as_columns(b, "b")).reshape(np.shape(b))


def optimal_circulant(a: ArrayLike) -> Circulant:
    """The circulant C with the least |C - a|_F.

    `a` is a symmetric matrix, or just the first column of a Toeplitz one, which costs O(n log n).
    """
    return Circulant(_core.Circulant.optimal(_as_columns(a, "a")))


def superoptimal_circulant(a: ArrayLike) -> Circulant:
    """The circulant C with the least |I - C^-1 a|_F. `a` is definite, and may be a column too."""
    return Circulant(_core.Circulant.superoptimal(_as_columns(a, "a")))


def _newton_options(
    tolerance: float | None, max_iterations: int, safeguard: bool
) -> tuple[float | None, int, bool]:
    most = as_integer(max_iterations, "max_iterations")
    return as_optional_number(tolerance, "tolerance"), most, bool(safeguard)


def _start_kind(kind: str) -> _core.StartKind:
    return _core.StartKind[choice(kind, "kind", _core.StartKind.__members__)]


def _as_columns(value: ArrayLike, name: str) -> Array:
    array = as_array(value, name)
    return array[:, None] if array.ndim == 1 else _as_bands(array, name)


def _as_bands(value: ArrayLike, name: str, stack: tuple[int, ...] = ()) -> Array:
    """One matrix, or a stack of that shape with its members along the last axis."""
    array = as_array(value, name)
    if array.ndim == 2:
        return array
    if array.ndim < 2 or array.shape[:-2] != stack:
        shown = type(value).__name__ if array.dtype == object else f"of shape {array.shape}"
        many = f", or a stack of shape {stack}" if stack else ""
        raise ValueError(f"{name} is {shown} but must be a dense matrix{many}")
    return array.reshape(int(np.prod(stack)), *array.shape[-2:]).transpose(1, 2, 0)
