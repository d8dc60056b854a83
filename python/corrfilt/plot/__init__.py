"""Pictures of filters and of results. They need Matplotlib, which the `plot` extra installs.

Each function draws on `ax`, or else on a new figure, and returns the axes.
"""

from importlib import import_module

try:
    import_module("matplotlib")
except ImportError as error:
    raise ImportError("corrfilt.plot needs Matplotlib; run: pip install matplotlib") from error

from ._evaluation import precision_recall
from ._fields import error_by_dimension, error_by_interval, error_by_snr
from ._filters import energies, filter, plane
from ._pulses import points, pulses, signatures
from ._subspaces import eigenfaces, mean_face, quadratic_filters, reconstruction, spectrum

__all__ = [
    "eigenfaces",
    "energies",
    "error_by_dimension",
    "error_by_interval",
    "error_by_snr",
    "filter",
    "mean_face",
    "plane",
    "points",
    "precision_recall",
    "pulses",
    "quadratic_filters",
    "reconstruction",
    "signatures",
    "spectrum",
]
