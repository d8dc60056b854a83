"""The Rayleigh-quotient quadratic correlation filter, and the steps of OAEVD."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import linalg

from .._types import Array, Floats, Mode
from ._pixels import channels_last, padded_for


class QCF:
    """It solves afresh at every update, with SciPy's eigensolver."""

    def __init__(
        self,
        n_filters: int = 6,
        *,
        regularization: float = 0.01,
        remove_mean: bool = False,
        color: bool = False,
    ) -> None:
        self.n_filters, self.regularization = n_filters, regularization
        self.remove_mean, self.color = remove_mean, color

    def fit(self, chips: Iterable[ArrayLike], is_target: ArrayLike) -> QCF:
        chips, flags = list(chips), np.asarray(is_target, bool)
        rows, self._shape = self._rows(chips), self._pixels(chips[0]).shape
        self._sums = np.array([part.T @ part for part in (rows[flags], rows[~flags])])
        self._counts = np.array([flags.sum(), (~flags).sum()])[:, None, None]
        ridge = self.regularization * np.diag(np.add(*self.matrices())).mean()
        self._sums += self._counts * ridge / 2 * np.eye(rows.shape[1])
        return self._solve()

    def partial_fit(self, chips: Iterable[ArrayLike], is_target: ArrayLike) -> QCF:
        rows = self._rows(chips)
        flags = np.broadcast_to(np.asarray(is_target, bool), len(rows))
        for kind, part in enumerate((rows[flags], rows[~flags])):
            self._sums[kind] += part.T @ part
            self._counts[kind] += len(part)
        return self._solve()

    def matrices(self) -> tuple[Floats, Floats]:
        target, clutter = self._sums / self._counts
        return target, clutter

    def spectrum(self) -> Floats:
        target, clutter = self.matrices()
        return np.asarray(linalg.eigvalsh(target - clutter, target + clutter))

    def decision_function(self, chips: Iterable[ArrayLike]) -> Floats:
        signs = np.repeat([-1, 1], self.n_filters)
        return np.asarray(abs(self._rows(chips) @ self._filters.T) @ signs)

    def predict(self, chips: Iterable[ArrayLike]) -> Array:
        return self.decision_function(chips) > 0

    def score_map(self, scene: ArrayLike, mode: Mode = "valid") -> Floats:
        pixels = padded_for(mode, self._pixels(scene), self._shape[:2])
        windows = sliding_window_view(pixels, self._shape)[:, :, 0]
        return np.array([self.decision_function(row) for row in windows])

    def _solve(self) -> QCF:
        target, clutter = self.matrices()
        values, vectors = linalg.eigh(target - clutter, target + clutter)
        ends = np.r_[: self.n_filters, -self.n_filters : 0]
        self.eigenvalues_, rows = values[ends], vectors.T[ends]
        self._filters = rows * np.sign(rows.max(axis=1) + rows.min(axis=1))[:, None]
        planes = self._filters.reshape(len(rows), -1, *self._shape[:2])
        self.filters_ = np.moveaxis(planes, 1, -1) if self.color else planes[:, 0]
        return self

    def _pixels(self, image: ArrayLike) -> Array:
        return np.atleast_3d(image).astype(float) if self.color else channels_last(image, None)

    def _rows(self, chips: Iterable[ArrayLike]) -> Floats:
        planes = np.moveaxis(np.array([self._pixels(chip) for chip in chips]), -1, 1)
        planes = planes - self.remove_mean * planes.mean(axis=(2, 3), keepdims=True)
        return np.asarray(planes.reshape(len(planes), -1))


def oaevd_step(
    s1: Floats, s2: Floats, value: float, w: Floats, mu: float = 1.0, *, repaired: bool = True
) -> tuple[float, Floats]:
    """One step for the value and one for the vector, towards s1 w = value s2 w.

    As printed, the vector's step is -mu R^-1 S e, with S = s1 - value s2, e = S w and R = S^2. That
    is -mu w. The repair keeps the product of w with s2 w, and so forbids mere shrinking.
    """
    image = s2 @ w
    value += mu * float(image @ (s1 @ w - value * image) / (image @ image))
    s = s1 - value * s2
    if not repaired:
        return value, w - mu * np.linalg.solve(s @ s, s @ (s @ w))
    turned = np.linalg.solve(s, image)
    return value, turned / np.sqrt(turned @ s2 @ turned)
