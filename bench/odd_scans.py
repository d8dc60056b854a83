"""Scans of shapes and types that nothing was tuned to, on one thread and on all."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

import corrfilt as cf
from inputs import Table, copies, faces, scene, with_objects
from speed_of_scans import assert_agree
from timing import Contenders, milliseconds, race, versus


class Job(NamedTuple):
    image: np.ndarray
    examples: list[np.ndarray]
    colour: bool = False  # Whether its bands are kept apart.

    def template(self) -> np.ndarray:
        return self.examples[0].astype(self.image.dtype)

    def for_opencv(self, pixels: np.ndarray) -> np.ndarray:
        """OpenCV matches uint8 and float32 only, so its user waits for this too."""
        if pixels.ndim == 3 and not self.colour:
            return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return pixels if pixels.dtype == np.uint8 else pixels.astype("f4", copy=False)


def jobs() -> dict[str, Job]:
    examples = faces(45)

    def planted(rows: int, columns: int, side: int = 45) -> Job:
        return Job(with_objects(scene(rows, columns), faces(side, 1)[0]), faces(side))

    image = planted(1009, 1511).image
    tinted = [np.dstack([one, one // 2, 255 - one]) for one in (image, *examples)]
    gaps = ndimage.binary_dilation(np.random.default_rng(0).random(image.shape) < 1e-4)
    gaps[:100, :100] = False
    return {
        "101 x 97, kernel 23": planted(97, 101, 23),
        "1511 x 1009": Job(image, examples),
        "4783 x 3191": planted(3191, 4783),
        "a strip of 30011 x 61": planted(61, 30011),
        "a strip of 61 x 30011": planted(30011, 61),
        "kernel 11, copies": Job(planted(1009, 1511, 11).image, copies(11)),
        "kernel 601": planted(1009, 1511, 601),
        "uint16": Job(image.astype("u2") * 16, examples),
        "float64": Job(image.astype("f8"), examples),
        "RGB, as luminance": Job(tinted[0], tinted[1:]),
        "RGB, as three channels": Job(tinted[0], tinted[1:], colour=True),
        "every second column": Job(image.repeat(2, axis=1)[:, ::2], examples),
        "Fortran order": Job(np.asfortranarray(image), examples),
        "NaN in every tile": Job(np.where(gaps, np.nan, image).astype("f4"), examples),
    }


def checked(job: Job, contenders: Contenders, tolerance: float) -> Contenders:
    if not np.isnan(job.image).any():  # One NaN spoils OpenCV's result far and wide.
        for run in contenders.values():
            assert_agree(run(), contenders["corrfilt"](), tolerance)
    return contenders


def detecting(job: Job) -> Contenders:
    detector = cf.Detector(color=job.colour).fit(job.examples)
    template = job.for_opencv(job.template())
    assert abs(detector.detect(job.image).boxes[:, :2]).max(axis=1).min() <= len(template) / 8
    return {
        "corrfilt": lambda: detector.detect(job.image),
        "OpenCV": lambda: cv2.minMaxLoc(
            cv2.matchTemplate(job.for_opencv(job.image), template, cv2.TM_CCOEFF_NORMED)
        ),
    }


def matching(job: Job) -> Contenders:
    template, axis = job.template(), -1 if job.colour else None
    theirs = job.for_opencv(template)
    contenders = {
        "corrfilt": lambda: cf.match_template(job.image, template, channel_axis=axis),
        "OpenCV": lambda: cv2.matchTemplate(
            job.for_opencv(job.image), theirs, cv2.TM_CCOEFF_NORMED
        ),
    }
    return checked(job, contenders, 5e-2)


def correlating(job: Job) -> Contenders:
    template = job.for_opencv(job.template())
    kernel, axis = template.astype("f4"), -1 if job.colour else None
    rows, columns = (a - b + 1 for a, b in zip(job.image.shape[:2], kernel.shape, strict=False))
    precise = job.image.dtype == np.float64

    def filtered() -> np.ndarray:
        pixels = job.image if job.image.ndim == 2 else job.for_opencv(job.image)
        depth = cv2.CV_64F if precise else cv2.CV_32F
        return cv2.filter2D(pixels, depth, kernel, anchor=(0, 0))[:rows, :columns]

    contenders = {"corrfilt": lambda: cf.correlate(job.image, kernel, channel_axis=axis)}
    if not job.colour:
        contenders["filter2D"] = filtered
    if not precise:
        contenders["matchTemplate"] = lambda: cv2.matchTemplate(
            job.for_opencv(job.image), template, cv2.TM_CCORR
        )
    return checked(job, contenders, 1e-2)


@contextmanager
def one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cf.set_num_threads(1)
    cv2.setNumThreads(1)
    yield
    cf.set_num_threads(0)
    cv2.setNumThreads(threads)


def odd_inputs(_: Namespace) -> Table:
    yield ["input", "`detect`", "one thread", "`match_template`", "one", "`correlate`", "one"]
    for name, job in jobs().items():
        row = [name]
        rounds = 3 if job.image.size > 1e7 else 5
        for contenders in (detecting(job), matching(job), correlating(job)):
            row.append(versus(contenders, rounds, named=False))
            with one_thread():
                row.append(versus(contenders, rounds, settle=0, named=False).split("**")[1])
        yield row


def threads(_: Namespace) -> Table:
    yield ["call", "image", "one thread, ms", "all, ms", "gain"]
    examples = faces(50)
    detector = cf.Detector().fit(examples)
    calls: dict[str, Callable[[np.ndarray], object]] = {
        "`detect`": detector.detect,
        "the full circle": lambda image: detector.detect(image, angle_range=(-180, 180)),
        "`match_template`": lambda image: cf.match_template(image, examples[0]),
        "`correlate`": lambda image: cf.correlate(image, examples[0]),
    }
    for name, call in calls.items():
        for rows, columns in [(1201, 1601), (4001, 5003)]:
            image = with_objects(scene(rows, columns), examples[0])

            def alone(call: Callable = call, image: np.ndarray = image) -> None:
                cf.set_num_threads(1)
                call(image)
                cf.set_num_threads(0)

            one, team = race(
                {"corrfilt, alone": alone, "corrfilt": lambda c=call, i=image: c(i)}, 9
            ).values()
            yield [
                name,
                f"{columns} x {rows}",
                milliseconds(one),
                milliseconds(team),
                f"{one / team:.2f}",
            ]
