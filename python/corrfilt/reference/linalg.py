"""The modified Newton method as its paper has it, with a dense solve at each step.

It takes O(n^4) for all pairs, so it suits matrices of up to about 100 rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from .._results import ConvergenceError, Eigenpairs, NewtonIteration, RecoveredPairs, Starts
from .._types import Array, Floats, StartKind, Which

_EPS = np.finfo(float).eps


def newton(
    a: ArrayLike,
    start: ArrayLike,
    shift: float | None = None,
    *,
    tolerance: float | None = None,
    max_iterations: int = 60,
    safeguard: bool = True,
) -> NewtonIteration:
    a, x = np.asarray(a, float), np.asarray(start, float) / np.linalg.norm(start)
    rounding = _EPS * np.linalg.norm(a)
    shifts = [x @ a @ x if shift is None else shift]
    residuals = [np.linalg.norm(shifts[0] * x - a @ x)]
    while residuals[-1] > (4 * rounding if tolerance is None else tolerance):
        if len(shifts) > max_iterations:
            raise ConvergenceError(f"the residual is {residuals[-1]}")
        alpha, r = shifts[-1], residuals[-1]
        if safeguard and len(shifts) > 1 and r > 0.9 * residuals[-2]:
            v = (a @ x - alpha * x) / r
            d = (v @ a @ v - alpha) / 2
            alpha -= (-1 if d < 0 else 1) * r**2 / (abs(d) + np.hypot(d, r))
        permutation, lower, upper = linalg.lu(alpha * np.eye(len(a)) - a)
        pivots = np.diag(upper)
        np.fill_diagonal(upper, np.where(abs(pivots) < rounding, rounding, pivots))
        y = linalg.solve_triangular(upper, np.linalg.solve(permutation @ lower, x))
        # Equations 9 and 10. The paper's listing has alpha - 1 / beta, a misprint.
        beta, length = x @ y, np.linalg.norm(y)
        x = y / length
        shifts.append(alpha - beta / length**2)
        residuals.append(np.linalg.norm(shifts[-1] * x - a @ x))
    return NewtonIteration(shifts[-1], x, np.array(shifts), np.array(residuals))


@dataclass(frozen=True, eq=False)
class Circulant:
    eigenvalues: Floats

    @property
    def column(self) -> Floats:
        return np.fft.ifft(self.eigenvalues).real

    def inverse(self) -> Circulant:
        return Circulant(1 / self.eigenvalues)

    def solve(self, b: ArrayLike) -> Floats:
        return np.fft.ifft(np.fft.fft(np.transpose(b)) / self.eigenvalues).real.T


def optimal_circulant(a: ArrayLike) -> Circulant:
    waves, images = _waves_and_images(a)
    return Circulant((waves.conj() * images).sum(axis=0).real)


def superoptimal_circulant(a: ArrayLike) -> Circulant:
    images = _waves_and_images(a)[1]
    return Circulant((abs(images) ** 2).sum(axis=0) / optimal_circulant(a).eigenvalues)


def starts(a: ArrayLike, kind: StartKind = "diagonal") -> Starts:
    a = np.asarray(a, float)
    n, k = len(a), np.arange(len(a))
    if kind == "diagonal":
        return Starts(np.diag(a), np.eye(n))
    phases = 2 * np.pi * np.outer(k - (n - 1) / 2, np.minimum(k, n - k)) / n
    waves = np.where(2 * k < n, np.cos(phases), np.sin(phases))
    circulant = optimal_circulant(a) if kind == "optimal" else superoptimal_circulant(a)
    return Starts(circulant.eigenvalues, waves / np.linalg.norm(waves, axis=0))


def newton_pairs(
    a: ArrayLike,
    kind: StartKind = "diagonal",
    *,
    recover: bool = True,
    tolerance: float | None = None,
    max_iterations: int = 60,
    safeguard: bool = True,
) -> RecoveredPairs:
    a = np.asarray(a, float)
    limit = float(4 * _EPS * np.linalg.norm(a)) if tolerance is None else tolerance
    shifts, basis = starts(a, kind)
    vectors, steps, rounds = np.empty((len(a), 0)), [], list[int]()
    while basis.shape[1] > 0 and (recover or not rounds):
        b, kept = basis.T @ a @ basis, np.empty((basis.shape[1], 0))
        b, number = (b + b.T) / 2, max(rounds, default=0) + 1
        for start, shift in zip(np.eye(len(b)), np.diag(b) if rounds else shifts, strict=True):
            try:
                run = newton(
                    b, start, shift, tolerance=limit, max_iterations=max_iterations,
                    safeguard=safeguard,
                )  # fmt: skip
            except ConvergenceError:
                continue
            z = _without(kept, _without(kept, run.vector))
            if np.linalg.norm(z) > 0.5:
                z /= np.linalg.norm(z)
                if np.linalg.norm(_without(kept, b @ z - (z @ b @ z) * z)) <= 2 * limit:
                    kept = np.c_[kept, z]
                    steps.append(len(run.shifts) - 1)
        if kept.shape[1] == 0:
            if recover:
                raise ConvergenceError("no start converged")
            break
        rounds += [number] * kept.shape[1]
        vectors = np.c_[vectors, basis @ kept]
        basis = basis @ linalg.qr(kept)[0][:, kept.shape[1] :]
    values = (vectors * (a @ vectors)).sum(axis=0)
    residuals, order = np.linalg.norm(a @ vectors - vectors * values, axis=0), values.argsort()
    fields = (values, _upright(vectors), residuals, np.array(steps), np.array(rounds))
    return RecoveredPairs(*(field[..., order] for field in fields))


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    k: int | None = None,
    which: Which = "largest",
    *,
    start: ArrayLike | Eigenpairs | None = None,
) -> Eigenpairs:
    """For one matrix. It always finds all pairs, and so has no use for `start`."""
    a = np.asarray(a, float)
    n = len(a)
    inverse = np.eye(n) if b is None else np.linalg.inv(np.linalg.cholesky(np.asarray(b, float)))
    pairs = newton_pairs(inverse @ a @ inverse.T)
    low, high = np.arange(n) < (k or n), np.arange(n) >= n - (k or n)
    wanted = {"smallest": low, "largest": high, "both": low | high}[which]
    fields = pairs.values, _upright(inverse.T @ pairs.vectors), pairs.residuals, pairs.iterations
    return Eigenpairs(*(field[..., wanted] for field in fields))


def _waves_and_images(a: ArrayLike) -> tuple[Array, Array]:
    matrix = linalg.toeplitz(a) if np.ndim(a) == 1 else np.asarray(a, float)
    waves = linalg.dft(len(matrix), "sqrtn")
    return waves, matrix @ waves


def _without(basis: Floats, x: Floats) -> Floats:
    return np.asarray(x - basis @ (basis.T @ x))


def _upright(vectors: Floats) -> Floats:
    return np.asarray(vectors * np.copysign(1, vectors.max(axis=0) + vectors.min(axis=0)))
