"""The mathematics again, in plain NumPy and SciPy, to read and to check the core against.

The functions have the native ones' names and signatures, less `out`. They compute in float64,
check no arguments, and never load the extension.
"""

from . import filters
from ._correlation import correlate, match_template
from ._detector import gradient_features, unconstrained_filter, window_scores
from ._peaks import find_peaks, pce, psr

__all__ = [
    "correlate",
    "filters",
    "find_peaks",
    "gradient_features",
    "match_template",
    "pce",
    "psr",
    "unconstrained_filter",
    "window_scores",
]
