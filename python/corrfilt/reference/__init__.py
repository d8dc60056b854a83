"""The mathematics again, in plain NumPy and SciPy, to read and to check the core against.

The functions have the native ones' names and signatures, less `out`. They compute in float64,
check no arguments, and never load the extension.
"""

from . import fields, filters, linalg, pulse
from ._classifier import FilterClassifier, circular_peaks
from ._correlation import correlate, match_template
from ._detector import gradient_features, response_scores, unconstrained_filter, window_scores
from ._eigenfaces import Eigenfaces
from ._peaks import find_peaks, pce, psr
from ._qcf import QCF, oaevd_step
from ._registration import register

__all__ = [
    "QCF",
    "Eigenfaces",
    "FilterClassifier",
    "circular_peaks",
    "correlate",
    "fields",
    "filters",
    "find_peaks",
    "gradient_features",
    "linalg",
    "match_template",
    "oaevd_step",
    "pce",
    "psr",
    "pulse",
    "register",
    "response_scores",
    "unconstrained_filter",
    "window_scores",
]
