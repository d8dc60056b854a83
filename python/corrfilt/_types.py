"""Types that the native functions and the reference share."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Images: TypeAlias = ArrayLike | Iterable[ArrayLike]
Mode: TypeAlias = Literal["valid", "same", "full"]
FilePath: TypeAlias = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Peaks:
    """The peaks of a plane, highest first."""

    positions: Floats
    """(n, 2): row and column."""
    values: Floats
    """(n,): the plane's own values, not interpolated ones."""

    def __len__(self) -> int:
        return len(self.values)
