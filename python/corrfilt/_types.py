"""Names for the types of arguments and arrays."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Images: TypeAlias = ArrayLike | Iterable[ArrayLike]
Mode: TypeAlias = Literal["valid", "same", "full"]
Which: TypeAlias = Literal["largest", "smallest", "both"]
StartKind: TypeAlias = Literal["diagonal", "optimal", "superoptimal"]
FilePath: TypeAlias = str | PathLike[str]
Shape: TypeAlias = tuple[int, int]
PeakValues: TypeAlias = ArrayLike | Mapping[Any, float]
