"""The detector's synthetic clutter, beside an autoregressive field that is fitted in its place.

Each trained model's filters are solved again from its saved statistics, with the field's spectrum
or covariance for the clutter's. The field is fitted to the background, or else to the examples.
"""

import pickle
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cbor2
import numpy as np
from skimage import data

import corrfilt as cf
import heat
from accuracy import draws
from inputs import Table
from jobs import COINS, LETTERS, cut, faint_spots, screen, with_margin
from model_files import HEADER, array, full_spectrum, pack

DRAWS = 8
Images = Sequence[np.ndarray]
Trained = tuple["cf.Detector", Images]
"""With the images that it learned the object from."""


@dataclass(frozen=True)
class Job:
    name: str
    train: Callable[[int, Images], Trained]
    """From the number of a draw, and background."""
    background: Images
    precision: Callable[[cf.Detector], float]


def field_spectrum(images: Images, shape: tuple[int, ...]) -> np.ndarray:
    """The mean of the fitted fields' spectra, each with a mean of 1."""
    spectra = [cf.fields.fit(image).spectrum(shape, with_noise=True) for image in images]
    return np.mean([spectrum / spectrum.mean() for spectrum in spectra], axis=0)


def shrunk(image: np.ndarray, cell: int) -> np.ndarray:
    rows, columns = (side // cell for side in image.shape)
    return image[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).mean((1, 3))


def on_gradients(template: dict[str, Any], images: Images, simulated: bool) -> np.ndarray:
    statistics, cell = template["statistics"], template["cell"]
    mean = array(statistics["mean_window"])
    rows, columns, channels = mean.shape
    examples, usual = (
        full_spectrum(statistics[f"{name}_spectrum"], mean.shape) for name in ("example", "clutter")
    )
    if simulated:
        shape = (16 * rows * cell, 16 * columns * cell)
        field = cf.fields.fit(max(images, key=np.size))
        noise = np.random.default_rng(0).normal(0, field.noise_variance**0.5, shape)
        features = cf.gradient_features(field.simulate(shape) + noise, cell)
        windows = features.reshape(16, rows, 16, columns, channels).swapaxes(1, 2)
        spectra = np.fft.fft2(windows - windows.mean((2, 3), keepdims=True), axes=(2, 3))
        clutter = np.einsum("abyxi,abyxj->yxij", spectra, spectra.conj())
    else:
        maps = [cf.gradient_features(image, cell) for image in images]
        planes = [plane for features in maps for plane in np.moveaxis(features, 2, 0)]
        between = np.cov(np.vstack([features.reshape(-1, channels) for features in maps]).T)
        clutter = field_spectrum(planes, (rows, columns))[..., None, None] * between
        clutter[0, 0] = 0
    power = partial(np.einsum, "yxii->")
    clutter = clutter * power(usual).real / power(clutter).real
    return cf.reference.unconstrained_filter(mean, examples, clutter)


def on_intensities(template: dict[str, Any], images: Images, ridge: float) -> np.ndarray:
    mean = array(template["statistics"]["mean_window"])[..., 0]
    # The covariance of any two cells of the window, from a spectrum on a plane too wide to wrap.
    spectrum = field_spectrum([shrunk(image, template["cell"]) for image in images], (256, 256))
    y, x = np.indices(mean.shape).reshape(2, -1)
    covariance = np.fft.ifft2(spectrum).real[y - y[:, None], x - x[:, None]]
    covariance -= covariance.mean(axis=0)
    covariance -= covariance.mean(axis=1, keepdims=True)
    penalty = covariance / covariance.diagonal().mean() + ridge * np.eye(mean.size)
    kernel = np.linalg.solve(penalty, mean.ravel()).reshape(*mean.shape, 1)
    return kernel / np.linalg.norm(kernel)


def with_field(detector: cf.Detector, images: Images, way: int | None) -> cf.Detector:
    """In one of two ways, or without any."""
    state = detector.__getstate__()
    document = cbor2.loads(state["_model"][HEADER.size :])
    for template in document["labels"][0]["templates"]:
        if way is None:
            if (template["features"], template["normalization"]) != ("intensity", "window"):
                continue
            mean = array(template["statistics"]["mean_window"])
            kernel = mean / np.linalg.norm(mean)
        elif template["features"] == "gradients":
            kernel = on_gradients(template, images, simulated=way == 0)
        else:
            kernel = on_intensities(template, images, ridge=(1, 30)[way])
        template["kernel"]["data"] = np.moveaxis(kernel, 2, 0).astype("<f4").tobytes()
    other = pickle.loads(pickle.dumps(detector))
    other.__setstate__(state | {"_model": pack(cbor2.dumps(document))})
    return other


def from_crops(crops: Images, count: int) -> Callable[[int, Images], Trained]:
    def train(draw: int, background: Images) -> Trained:
        chosen = [crops[i] for i in draws(len(crops), count, DRAWS)[draw]]
        return cf.Detector().fit(chosen, background=background), chosen

    return train


def from_scenes(scenes: Images, boxes: Images, count: int) -> Callable[[int, Images], Trained]:
    def train(draw: int, background: Images) -> Trained:
        indices = draws(len(scenes), count, DRAWS)[draw]
        chosen, places = [scenes[i] for i in indices], [boxes[i] for i in indices]
        return cf.Detector("linear").fit_scenes(chosen, places, background=background), chosen

    return train


def by_centres(scenes: Images, truth: Images) -> Callable[[cf.Detector], float]:
    def precision(detector: cf.Detector) -> float:
        found = [detector.detect(scene, -np.inf) for scene in scenes]
        return cf.evaluate(found, truth, rule="centre").average_precision

    return precision


def by_boxes(scenes: Images, truth: Images) -> Callable[[cf.Detector], float]:
    options = {"threshold": -np.inf, "max_detections": 30}
    return lambda detector: heat.scored(detector, scenes, truth, **options).average_precision


def spots(name: str, scenes: Images, truth: Images) -> Iterator[Job]:
    """A third each to learn from, for background, and to search."""
    background = heat.empty_halves(scenes[1::3], truth[1::3])
    precision = by_boxes(scenes[2::3], truth[2::3])
    corners = [(boxes[0, :2] + boxes[0, 2:] / 2).astype(int) for boxes in truth[::3]]
    crops = [
        cut(np.pad(scene, 7, "edge"), (*corner, 15, 15))
        for scene, corner in zip(scenes[::3], corners, strict=True)
    ]
    yield Job(f"{name}, 5 crops", from_crops(crops, 5), background, precision)
    yield Job(f"{name}, 5 scenes", from_scenes(scenes[::3], truth[::3], 5), background, precision)


def public_sets(folder: Path) -> Iterator[Job]:
    """From their training parts alone."""
    cars, others = (
        [cf.read_image(path) for path in sorted((folder / "cars" / name).glob("*.png"))]
        for name in ("examples", "background")
    )
    # Each car that is sought lies amid eight chips of background.
    tiles = np.random.default_rng(0).choice(np.array(others[100:]), (100, 3, 3))
    tiles[:, 1, 1] = cars[-100:]
    precision = by_centres(
        tiles.swapaxes(2, 3).reshape(100, 120, 300), [[(100, 40, 100, 40)]] * 100
    )
    for count in (1, 5):
        yield Job(f"cars, {count}", from_crops(cars[:-100], count), others[:100], precision)

    yield from spots("infrared", *heat.scenes_of(folder / "infrared" / "train"))

    frames, truth = heat.scenes_of(folder / "thermal" / "frames")
    crops = [cut(frames[i], truth[i][0].round().astype(int)) for i in range(20)]
    background = heat.empty_halves(frames[:20], truth[:20])
    yield Job("thermal, 5", from_crops(crops, 5), background, by_boxes(frames[20::8], truth[20::8]))


def own_jobs() -> Iterator[Job]:
    scenes, boxes = faint_spots(np.random.default_rng(0), 90)
    yield from spots("faint spots", scenes, np.array(boxes, float))
    coins, page, letters = data.coins(), data.page()[:150], with_margin(LETTERS, 1)
    crops = [cut(coins, box) for box in with_margin(COINS, 3)]
    yield Job("coins, 1", from_crops(crops, 1), [], by_boxes([coins], [COINS + 0.0]))
    crops = [cut(page, box) for box in letters]
    yield Job("letters, 1", from_crops(crops, 1), [], by_centres([page], [letters]))
    picture, buttons = screen(size=(48, 24), font_size=11)
    grey = picture.mean(axis=2)
    yield Job(
        "buttons, 1", from_crops([cut(grey, buttons[0])], 1), [], by_centres([grey], [buttons])
    )


def change(gains: np.ndarray) -> str:
    error = gains.std(ddof=1) / len(gains) ** 0.5
    return f"{gains.mean():+.3f} ± {error:.3f}" if abs(gains).max() > 1e-9 else "0"


def clutter(options: Namespace) -> Table:
    yield [
        "job, examples",
        "background images",
        "filter",
        "AP without a field",
        "field A",
        "field B",
        "the default",
    ]
    warnings.filterwarnings("ignore", "background image")
    for job in (*(public_sets(options.data) if options.data else ()), *own_jobs()):
        for count in (0, 1, 5) if job.background else (0,):
            results, kinds = [], set()
            for draw, chosen in enumerate(draws(len(job.background), count, DRAWS)):
                background = [job.background[i] for i in chosen]
                detector, shown = job.train(draw, background)
                template = detector.labels_[0].templates[0]
                kinds.add("surround" if template.normalization != "window" else template.features)
                others = (with_field(detector, background or shown, way) for way in (None, 0, 1))
                results.append([job.precision(one) for one in (*others, detector)])
            gains = np.array(results)[:, 1:] - np.array(results)[:, :1]
            yield [
                job.name,
                str(count),
                ", ".join(sorted(kinds)),
                f"{np.mean(results, axis=0)[0]:.3f}",
                *map(change, gains.T),
            ]
