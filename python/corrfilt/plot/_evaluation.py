"""How well detections match the truth."""

import numpy as np
from matplotlib.axes import Axes

from .._evaluation import Evaluation
from ._canvas import new_axes


def precision_recall(
    evaluation: Evaluation, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Precision against recall as the threshold falls. Detect with `threshold=-inf` for all of it.

    Args:
        label: For the legend, to compare several on one `ax`.
    """
    ax = ax or new_axes()
    _, precision, recall = evaluation.curve.T
    precision, recall = np.r_[precision[:1], precision], np.r_[0 * recall[:1], recall]
    name = f"AP {evaluation.average_precision:.3f}" + (f": {label}" if label else "")
    ax.plot(recall, precision, drawstyle="steps-pre", label=name.replace("$", r"\$"))
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    ax.legend(loc="lower left")
    return ax
