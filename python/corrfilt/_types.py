"""Names for the types of arguments and arrays."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Images = ArrayLike | Iterable[ArrayLike]
type Mode = Literal["valid", "same", "full"]
type Which = Literal["largest", "smallest", "both"]
type StartKind = Literal["diagonal", "optimal", "superoptimal"]
type FilePath = str | PathLike[str]
type Shape = tuple[int, int]
type PeakValues = ArrayLike | Mapping[Any, float]
