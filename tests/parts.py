"""Objects laid into scenes at known poses. The benchmarks use them too."""

import numpy as np
from scipy import ndimage
from skimage import color, data

PHOTOGRAPHS = (
    "brick", "camera", "cell", "chelsea", "clock", "coffee", "coins", "grass", "gravel",
    "immunohistochemistry", "moon", "page", "rocket", "text",
)  # fmt: skip


def photograph(name):
    image = getattr(data, name)()
    return 255 * color.rgb2gray(image) if image.ndim == 3 else image.astype(float)


def clutter(rng, rows, columns, side=180):
    """A mosaic of pieces of scikit-image's photographs."""
    sources = [photograph(name) for name in PHOTOGRAPHS]

    def piece():
        source = sources[rng.integers(len(sources))]
        source = np.pad(source, [(0, max(side - n, 0)) for n in source.shape], "symmetric")
        y, x = rng.integers(np.subtract(source.shape, side - 1))
        return source[y : y + side, x : x + side]

    pieces = [[piece() for _ in range(0, columns, side)] for _ in range(0, rows, side)]
    return np.block(pieces)[:rows, :columns]


def lay(scene, example, x, y, angle=0.0, scale=1.0, mask=None):
    """Draws the example with its centre at (x, y), turned counter-clockwise."""
    reach = int(scale * np.hypot(*example.shape[:2]) / 2) + 3
    rows, columns = (
        slice(max(int(centre) - reach, 0), min(int(centre) + reach, length))
        for centre, length in zip((y, x), scene.shape, strict=False)
    )
    down, across = np.mgrid[rows, columns] + 0.5
    place = (across - x + 1j * (down - y)) * np.exp(1j * np.radians(angle)) / scale
    at = [place.imag + (example.shape[0] - 1) / 2, place.real + (example.shape[1] - 1) / 2]
    solid = np.ones(example.shape[:2]) if mask is None else np.asarray(mask, float)
    cover = ndimage.map_coordinates(solid, at, order=1, mode="grid-constant")[..., None]
    blur = 0.5 * np.sqrt(max(1 / scale**2 - 1, 0))
    bands = np.moveaxis(np.atleast_3d(example).astype(float), 2, 0)
    drawn = [
        ndimage.map_coordinates(ndimage.gaussian_filter(band, blur), at, mode="nearest")
        for band in bands
    ]
    part = np.atleast_3d(scene[rows, columns])
    part += cover * (np.dstack(drawn) - part)
    return scene


def strew(rng, scene, example, count, angles=(-180, 180), scales=(1, 1), mask=None):
    """Lays copies apart from each other, and returns x, y, angle and scale of each."""
    side = scales[1] * np.hypot(*example.shape[:2]) + 4
    rows, columns = (int(length / side) for length in scene.shape[:2])
    places = np.divmod(rng.choice(rows * columns, count, replace=False), columns)
    y, x = (np.array(places) + 0.5) * side + rng.uniform(-2, 2, (2, count))
    poses = np.c_[x, y, rng.uniform(*angles, count), np.exp(rng.uniform(*np.log(scales), count))]
    for pose in poses:
        lay(scene, example, *pose, mask)
    return poses


def errors(found, poses, width):
    """For each true pose, how far off the nearest find is in pixels, degrees and scale."""
    if not len(found):
        return np.full((len(poses), 3), np.inf)
    centres = found.boxes[:, :2] + found.boxes[:, 2:] / 2
    distances = np.linalg.norm(centres - poses[:, None, :2], axis=2)
    nearest = distances.argmin(axis=1)
    turns = (found.angles[nearest] - poses[:, 2] + 180) % 360 - 180
    growths = found.boxes[nearest, 2] / width / poses[:, 3] - 1
    return np.c_[distances.min(axis=1), abs(turns), abs(growths)]
