"""What pulse signatures, features and points withstand, and the paper's illumination experiment."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import data

import corrfilt as cf
from classifying import MISSING, sets
from inputs import Table

BRIGHTENINGS = range(0, 181, 30)


def pulse_models(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield ["model", "signature", "accuracy", "within a person", "between people"]
    (images, labels), (tests, truth) = sets(options.data)["faces"]
    same = truth[:, None] == labels
    for model in ("scm", "icm", "pcnn"):
        for kind in ("time", "entropy", "deviation"):
            ours = cf.PulseSignature(kind, model).fit(images, labels)
            cells = [model.upper(), kind, f"{ours.score(tests, truth):.1%}"]
            distances = cdist(ours.transform(tests), ours.signatures_)
            yield [*cells, *(f"{distances[pairs].mean():.3f}" for pairs in (same, ~same))]


def about_centre(matrix: np.ndarray, image: np.ndarray, shift: float = 0) -> np.ndarray:
    """The 2 x 3 matrix, on (x, y), of a linear map about the image's centre."""
    centre = (np.array(image.shape[::-1]) - 1) / 2
    return np.column_stack([matrix, centre - matrix @ centre + shift])


def turn(degrees: float) -> np.ndarray:
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


def warped(matrix: np.ndarray, image: np.ndarray, shift: float = 0) -> np.ndarray:
    """In the same frame, whose edge repeats."""
    mapping = about_centre(matrix, image, shift)
    return cv2.warpAffine(image, mapping, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def brightened(image: np.ndarray, change: float | np.ndarray) -> np.ndarray:
    return np.clip(image.astype(float) + change, 0, 255).round().astype(np.uint8)


def on_gravel(image: np.ndarray) -> np.ndarray:
    """Replaces the fifth of the frame that lies outside its largest ellipse."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in image.shape), indexing="ij")
    return np.where(np.hypot(y, x) > 1, data.gravel()[: len(y), : y.shape[1]], image)


def changes() -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    rng = np.random.default_rng(0)

    def noisy(deviation: float, image: np.ndarray) -> np.ndarray:
        return brightened(image, rng.normal(0, deviation, image.shape))

    return {
        "as they are": np.asarray,
        **{f"turned by {angle}°": partial(warped, turn(angle)) for angle in (10, 30, 180)},
        **{
            f"scaled by {zoom} in the frame": partial(warped, zoom * np.eye(2))
            for zoom in (0.8, 1.2)
        },
        "resized by 1.5, frame and all": lambda image: cv2.resize(image, None, fx=1.5, fy=1.5),
        "shifted by 8 pixels each way": partial(warped, np.eye(2), shift=8),
        "skewed by 0.3": partial(warped, np.array([[1, 0.3], [0, 1]])),
        **{f"noise of deviation {level}": partial(noisy, level) for level in (5, 20)},
        **{f"brightened by {level}": partial(brightened, change=level) for level in (10, 60)},
        "on another background": on_gravel,
    }


def pulse_changes(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    (images, labels), (tests, truth) = sets(options.data)["faces"]
    models = {
        "signatures": cf.PulseSignature(),
        "with `grid=(8, 1)`": cf.PulseSignature(grid=(8, 1)),
        "`FilterClassifier`": cf.FilterClassifier(),
        "with pulse features": cf.FilterClassifier("pulse"),
        "eigenfaces": cf.Eigenfaces(),
    }
    yield ["test images", *models]
    for model in models.values():
        model.fit(images, labels)
    for name, change in changes().items():
        shown = list(map(change, tests))
        # Eigenfaces take one size only.
        sized = [cv2.resize(x, tests.shape[:0:-1], interpolation=cv2.INTER_AREA) for x in shown]
        given = zip(models.values(), [shown] * 4 + [sized], strict=True)
        yield [name, *(f"{model.score(seen, truth):.1%}" for model, seen in given)]


def pulse_illumination(options: Namespace) -> Table:
    """A MACE filter of each person's training images, as in the paper."""
    if options.data is None:
        yield MISSING
        return
    yield [
        "brightened by",
        "pixels clipped",
        "PSR of the training faces",
        "of the person's other faces",
        "of other people",
        "training faces named",
        "other faces named",
    ]
    (images, labels), (tests, truth) = sets(options.data)["faces"]
    people = np.unique(labels)
    filters = [cf.filters.mace(images[labels == person]) for person in people]

    def sharpness(faces: np.ndarray) -> np.ndarray:
        return np.array([[cf.psr(f.plane(face)) for f in filters] for face in faces])

    for level in BRIGHTENINGS:
        lit = brightened(tests, level)
        seen, unseen = sharpness(brightened(images, level)), sharpness(lit)
        own = truth[:, None] == people
        ratios = seen[labels[:, None] == people], unseen[own], unseen[~own]
        named = people[seen.argmax(axis=1)] == labels, people[unseen.argmax(axis=1)] == truth
        yield [
            str(level),
            f"{np.mean(lit == 255):.0%}",
            *(f"{np.median(values):.1f}" for values in ratios),
            *(f"{right.mean():.1%}" for right in named),
        ]


def pulse_points(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield ["change", "points that come back", "within, pixels"]
    _, (tests, _) = sets(options.data)["faces"]

    def returning(before: np.ndarray, after: np.ndarray, mapping: np.ndarray) -> np.ndarray:
        old, new = (cf.pulse.salient_points(x).positions[:, ::-1] for x in (before, after))
        return cdist(old @ mapping[:, :2].T + mapping[:, 2], new).min(axis=1)

    scenes = np.pad(tests, [(0, 0), (40, 40), (40, 40)])
    move = np.array([[1, 0, 7], [0, 1, -5]])
    misses = [returning(x, ndimage.shift(x, move[::-1, 2], order=0), move) for x in scenes]
    yield ["shifted on a black ground", f"{np.mean(np.concatenate(misses) == 0):.1%}", "0"]
    for angle in (10, -10, 30):
        mapping = about_centre(turn(angle), tests[0])
        misses = [returning(x, warped(turn(angle), x), mapping) for x in tests]
        yield [f"turned by {angle}°", f"{np.mean(np.concatenate(misses) <= 2):.1%}", "2"]
