"""The constants of the pulse networks. The reference shares them, so the extension is not needed.

In the formulas S is the stimulus, Y the last step's pulses, and N the sum of the kernel's weights
over the neighbours that fired in it. A neuron fires when its potential exceeds the threshold
E = threshold_decay E + threshold_jump Y.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

_UNIT_NEIGHBOURS = ((0.5, 1, 0.5), (1, 0, 1), (0.5, 1, 0.5))
_EXP_MINUS_TENTH, _EXP_MINUS_ONE = 0.9048374180359595, 0.36787944117144233


@dataclass(frozen=True, kw_only=True)
class _Network:
    decay: float
    """The share of its potential that a neuron keeps in each step: from 0 to below 1."""
    threshold_decay: float
    """The share of its threshold that it keeps: above 0 and below 1."""
    threshold_jump: float = 20
    """Added to the threshold after a pulse."""
    initial_threshold: float = 1
    kernel: ArrayLike = _UNIT_NEIGHBOURS
    """The weight of each neighbour, about the neuron in the middle. Sides are odd, up to 15."""

    def __post_init__(self) -> None:
        weights = np.asarray(self.kernel, dtype=np.float64)
        if weights.ndim != 2:
            raise ValueError(f"kernel has shape {weights.shape} but must be (rows, columns)")
        # Tuples keep a model unchanging, and let models be compared.
        object.__setattr__(self, "kernel", tuple(map(tuple, weights.tolist())))


@dataclass(frozen=True, kw_only=True)
class SCM(_Network):
    """The spiking cortical model, whose potential is U = decay U + S (1 + N).

    S is the pixel scaled to [0, 1], and N the sum of the kernel's weights over the neighbours that
    fired in the last step. A neuron fires when its potential exceeds its threshold.
    """

    decay: float = 0.2
    threshold_decay: float = 0.9
    kernel: ArrayLike = ((0.1091, 0.1409, 0.1091), (0.1409, 0, 0.1409), (0.1091, 0.1409, 0.1091))


@dataclass(frozen=True, kw_only=True)
class ICM(_Network):
    """The intersecting cortical model, whose potential is F = decay F + S + N. See `SCM`."""

    decay: float = 0.9
    threshold_decay: float = 0.8


@dataclass(frozen=True, kw_only=True)
class PCNN(_Network):
    """The pulse-coupled neural network, whose potential is F (1 + linking_strength L).

    F = decay F + S + feeding_gain N, and L = linking_decay L + linking_gain N.
    """

    decay: float = _EXP_MINUS_TENTH
    threshold_decay: float = _EXP_MINUS_TENTH
    feeding_gain: float = 0.5
    linking_decay: float = _EXP_MINUS_ONE
    linking_gain: float = 0.2
    linking_strength: float = 0.1


type Network = SCM | ICM | PCNN
type Model = Literal["scm", "icm", "pcnn"] | Network
type Kind = Literal["time", "entropy", "deviation"]
type DataRange = float | tuple[float, float] | None

MODELS: dict[str, type[Network]] = {"scm": SCM, "icm": ICM, "pcnn": PCNN}
