"""Scenes, videos and stacks with objects at known places. The benchmarks use them too."""

from functools import cache

import av
import numpy as np
from scipy import ndimage

import corrfilt as cf
from helpers import paste, texture


@cache
def part():
    return texture(np.random.default_rng(1), (28, 36), 2).clip(0, 255).astype("u1")


@cache
def part_detector():
    return cf.Detector().fit([part()], labels="part")


def with_parts(shape, places, seed=0):
    """Faint clutter with a part at each x, y."""
    noise = np.random.default_rng(seed).integers(100, 156, shape, np.uint8)
    scene = ndimage.uniform_filter(noise, 2)
    for x, y in places:
        paste(scene, part(), x, y)
    return scene


def place_in(frame):
    return 10 + 7 * (frame % 15), 20 + 3 * (frame % 15)


def moving_part(count, shape=(96, 160)):
    return np.array([with_parts(shape, [place_in(i)], i) for i in range(count)])


def write_video(path, frames, codec="ffv1", pixels="gray", rotation=0, **options):
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        coder = stream.codec_context
        coder.pix_fmt, (coder.height, coder.width) = pixels, frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            kind = "rgb24" if frame.ndim == 3 else "gray" if frame.itemsize == 1 else "gray16le"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, kind)))
        container.mux(stream.encode())


def assert_same_objects(found, expected):
    """To the rounding of transforms of other lengths."""
    assert len(found) == len(expected) > 0
    ours, theirs = (np.c_[d.boxes, d.angles, 100 * d.scores] for d in (found, expected))
    assert abs(ours[:, None] - theirs).max(axis=2).min(axis=0).max() < 0.03
