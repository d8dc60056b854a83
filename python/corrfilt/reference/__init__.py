"""The mathematics again, in plain NumPy and SciPy, to read and to check the core against.

The functions have the native ones' names and signatures, less `out`. They compute in float64,
check no arguments, and never load the extension. The models leave out files and the rejection of
unknown images. `Detector` has no twin as a whole, but its features, filter and scores have.
"""

from . import fields, filters, linalg, pulse
from ._classifier import FilterClassifier, circular_peaks
from ._correlation import correlate, match_template
from ._detector import gradient_features, response_scores, unconstrained_filter, window_scores
from ._eigenfaces import Eigenfaces
from ._evaluation import evaluate
from ._peaks import find_peaks, pce, psr
from ._qcf import QCF, oaevd_step
from ._registration import register
from ._signatures import PulseSignature

__all__ = [
    "QCF",
    "Eigenfaces",
    "FilterClassifier",
    "PulseSignature",
    "circular_peaks",
    "correlate",
    "evaluate",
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
