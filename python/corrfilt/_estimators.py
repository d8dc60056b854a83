"""The models as scikit-learn estimators. Importing that takes long, so only this file does."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError

from ._classifier import Classifier
from ._eigenfaces import FaceRecognizer
from ._qcf import QuadraticFilter
from ._signatures import SignatureRecognizer


class _OnImages(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class FilterClassifier(Classifier, _OnImages):
    """Tells which class an image shows, wherever in it the object lies.

    It sorts each class's views into clusters, designs a correlation filter for each, and answers
    with the class of the sharpest peak. What is left at "auto" or None is chosen by
    cross-validation on the training images.

    Args:
        features: "gradients" suit objects that vary, "contrast" suits speckle and shading, and
            "intensity" suits copies. "pulse" is never chosen by "auto".
        cell: The pixels along the side of one feature.
        alpha: The trade-off, above 0 and up to 1: small for sharp peaks, large for tolerance.
        clusters: The most clusters that a class's views are sorted into, with a filter for each.
        turn: Each filter is also made for views turned by this many degrees each way, unless 0.
        remove_common: Whether to take what all classes have in common out of the filters.
        color: Keep every band, instead of the luminance.

    Attributes:
        classes_: The labels, sorted.
        settings_: A dict of the arguments above, with the values that training chose.
        size_: The training images' median rows and columns.
        validation_accuracy_: The share of held-out training images that got their class, or None
            if there is one class, or one image of each.
    """

    _not_fitted = NotFittedError


class Eigenfaces(FaceRecognizer, TransformerMixin, _OnImages):  # type: ignore[misc]
    """Describes aligned images of one size by a few weights, and names them by the nearest match.

    Args:
        n_components: The most eigenfaces to keep; a share of the variance between 0 and 1; or None
            for all. There are fewer if the images vary in fewer directions.
        normalize: Give every image the training images' mean brightness and contrast first.
        color: Keep every band, instead of the luminance.

    Attributes:
        mean_: The mean face.
        components_: (n_components_, rows, columns): the eigenfaces, orthonormal, largest first.
        n_components_: The number of eigenfaces that were kept.
        explained_variance_: The variance along each eigenface.
        explained_variance_ratio_: That variance as a share of the total.
        size_: The images' rows and columns.
        classes_: The labels, sorted.
        enrolled_: The label of each enrolled image.
    """

    _not_fitted = NotFittedError


# scikit-learn wraps no inherited `transform`, so its `set_output` would be taken and do nothing.
class PulseSignature(SignatureRecognizer, TransformerMixin, _OnImages, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Describes images of any sizes by their pulse signatures, and names them by the nearest one.

    Signatures hardly change when an image is turned, scaled or skewed, but do with its brightness.

    Args:
        kind: "time", "entropy" or "deviation"; see `pulse.signature`.
        model: "scm", "icm" or "pcnn"; or a `pulse.SCM`, `ICM` or `PCNN` with constants of your own.
        steps: The number of steps that the network runs.
        data_range: (low, high): the values of black and white. If None, `fit` learns it, and later
            images that exceed it a little are clipped.
        grid: Rows and columns of parts, with a signature for each. A grid tells upright objects
            apart better, but tolerates less rotation.

    Attributes:
        data_range_: The range, as it was given or learned.
        classes_: The labels, sorted.
        signatures_: The training images' signatures, if they had labels.
        enrolled_: The label of each of those.
        validation_accuracy_: The share of held-out training images that got their class, or None.
    """

    _not_fitted = NotFittedError


class QCF(QuadraticFilter, _OnImages):
    """Tells targets from clutter by their energies along a few filters, and learns chip by chip.

    The filters are the vectors at both ends of (Rx - Ry) w = value (Rx + Ry) w.

    Args:
        n_filters: The number of filters for targets. Clutter gets as many.
        regularization: Added to the diagonal of Rx + Ry by `fit`, as a share of its mean.
        update: How `partial_fit` gets the new filters, which are the same either way: within the
            last full decomposition ("eigenbasis"), by the paper's "oaevd", or "afresh".
        remove_mean: Take each band's mean from each chip, so that offsets do not matter.
        color: Keep every band, instead of the luminance.

    Attributes:
        eigenvalues_: Ascending from -1 to 1: the clutter filters', and then the target filters'.
        filters_: (2 n_filters, rows, columns), in that order, with w'(Rx + Ry) w = 1.
        classes_: The clutter's label and the target's.
        class_count_: The numbers of clutter chips and of target chips so far.
        size_: The chips' rows and columns.
        solved_by_: The `update` method that gave these filters: "afresh" whenever that was cheaper
            or safer than the one asked for.
    """

    _not_fitted = NotFittedError
