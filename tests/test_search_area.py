"""Masks, and scenes that are searched in pieces, for every kind of saved detector."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import corrfilt as cf
from corrfilt._detect_options import DetectOptions

SAVED = Path(__file__).parent / "format-1"
KINDS = ["aligned", "coarse", "colour", "exact", "gradients", "quadratic", "sizes", "spots"]


def saved(kind):
    scene = cf.read_image(SAVED / "scene.png")
    noise = np.random.default_rng(0).normal(0, 1, np.tile(scene, (3, 3, 1)).shape)
    return cf.load(SAVED / f"{kind}.corrfilt"), (np.tile(scene, (3, 3, 1)) + noise).astype("f4")


def in_pieces(detector, scene, options, rows, columns, mask=None):
    margin, (height, width) = detector._margin(options), scene.shape[:2]
    found = []
    for y, x in product(range(0, height, rows), range(0, width, columns)):
        top, left = max(y - margin, 0), max(x - margin, 0)
        window = np.s_[top : y + rows + margin, left : x + columns + margin]
        part = y, x, min(rows, height - y), min(columns, width - x)
        seen = None if mask is None else mask[window]
        found.append(
            detector._candidates(scene[window], seen, (top, left), (height, width), part, options)
        )
    return detector._merge(found[::-1], options)


def assert_same(found, expected):
    assert len(found) == len(expected) > 0
    table, wanted = (np.c_[d.boxes, d.angles, 100 * d.scores] for d in (found, expected))
    assert abs(table[:, None] - wanted).max(axis=2).min(axis=0).max() < 0.03


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options", [{}, {"false_alarms": 300}, {"threshold": -np.inf, "max_detections": 12}], ids=str
)
def test_pieces_give_what_the_whole_scene_gives(kind, options):
    detector, scene = saved(kind)
    found = in_pieces(detector, scene, DetectOptions(**options), 101, 157)
    assert_same(found, detector.detect(scene, **options))


def test_a_window_without_its_margin_is_refused():
    detector, scene = saved("gradients")
    with pytest.raises(ValueError, match=r"must reach \d+ past its part"):
        detector._candidates(
            scene[:90, :90], None, (0, 0), scene.shape[:2], (0, 0, 90, 90), DetectOptions()
        )


@pytest.mark.parametrize("kind", KINDS)
def test_a_mask_keeps_the_objects_whose_centres_it_holds(kind):
    detector, scene = saved(kind)
    rows, columns = scene.shape[0] // 3, scene.shape[1] // 3
    mask = np.zeros(scene.shape[:2], bool)
    mask[: 2 * rows, columns:] = True
    everything, found = detector.detect(scene), detector.detect(scene, mask=mask)
    x, y = (everything.boxes[:, :2] + everything.boxes[:, 2:] // 2).round().astype(int).T
    assert 0 < len(found) < len(everything)
    np.testing.assert_allclose(found.boxes, everything.boxes[mask[y, x]], atol=0.02)
    assert_same(in_pieces(detector, scene, DetectOptions(), 130, 90, mask), found)
    assert_same(detector.detect(scene, mask=np.asfortranarray(np.where(mask, 0.5, np.nan))), found)
    assert len(detector.detect(scene, mask=np.zeros_like(mask))) == 0


@pytest.mark.parametrize("mask", [np.ones((5, 5)), np.ones((5, 5, 3)), "mask.png", [["a"]]])
def test_a_mask_of_another_shape_or_type_is_refused(mask):
    detector, scene = saved("gradients")
    with pytest.raises(ValueError, match=r"^mask "):
        detector.detect(scene, mask=mask)


def test_a_saved_model_keeps_the_false_alarms_of_its_background_at_all_angles():
    detector, scene = cf.load(SAVED / "turned.corrfilt"), cf.read_image(SAVED / "scene.png")
    for rate, threshold in json.loads((SAVED / "turned.json").read_text()):
        found = detector.detect(scene, false_alarms=rate, angle_range=(-180, 180))
        assert found.threshold == pytest.approx(threshold, abs=2e-3)
