"""Quadratic detectors, and scores that are relative to the surround."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import paste, texture
from jobs import LETTERS, faint_spots, with_margin


@pytest.fixture(scope="module", params=["auto", "quadratic"])
def spotter(request):
    return cf.Detector(request.param).fit_scenes(*faint_spots(np.random.default_rng(1), 30))


def centres(boxes):
    return np.reshape(boxes, (-1, 4)) @ [[1, 0], [0, 1], [0.5, 0], [0, 0.5]]


def is_found(found, box, within=2):
    return bool((abs(centres(found.boxes) - centres(box)).max(axis=1) < within).any())


def test_faint_spots_are_scored_by_their_surround_and_found(rng, spotter):
    assert spotter.labels_[0].templates[0].normalization == "surround"
    scenes, boxes = faint_spots(rng, 30)
    found = list(map(spotter.detect, scenes))
    hits = sum(map(is_found, found, boxes, strict=True))
    assert hits >= 24
    if spotter.method == "auto":
        assert sum(map(len, found)) - hits <= 3


def test_gain_a_far_hot_pixel_and_no_data_change_nothing_near_a_spot(rng, spotter):
    scene = np.tile(faint_spots(rng, 1)[0][0], 2)
    expected = spotter.score_map(scene)[:, :200]
    for value in (1e5, np.nan):
        changed = scene / 300 + 7
        changed[80, 380] = value / 300
        assert_allclose(spotter.score_map(changed)[:, :200], expected, atol=2e-3)
    assert len(spotter.detect(np.full((99, 99), 5.1))) == len(spotter.detect(np.ones((0, 0)))) == 0
    assert len(spotter.detect(np.add.outer(np.arange(300.0), np.arange(300)) / 7)) == 0


@pytest.mark.parametrize("width", [1, 150, 900])
def test_a_far_marker_of_missing_data_does_not_drown_a_spot(rng, spotter, width):
    scene = np.tile(faint_spots(rng, 1)[0][0], 7)[:, : 300 + width] / 3000
    expected = spotter.score_map(scene)[:, :180]
    scene[:, 300:] = -9999
    assert_allclose(spotter.score_map(scene)[:, :180], expected, atol=2e-3)


@pytest.mark.parametrize("place", [np.s_[0, 0], np.s_[40, 20], np.s_[:, :30]])
def test_extreme_pixels_do_not_drown_other_windows(rng, place):
    detector = cf.Detector("quadratic").fit(data.lfw_subset()[:30, 4:20, 5:20])
    scene = texture(rng, (90, 300))
    expected = detector.score_map(scene)[:, 50:]
    scene[place] = 1e8 * scene.std()
    assert_allclose(detector.score_map(scene)[:, 50:], expected, atol=2e-3)


def test_scores_equal_the_reference_across_blocks(rng, spotter):
    scene = np.tile(faint_spots(rng, 1)[0][0], (4, 4))
    template = spotter.labels_[0].templates[0]
    expected = cf.reference.response_scores(
        scene, template.kernel, template.method, "surround", (template.height, template.width)
    )
    assert_allclose(spotter.score_map(scene), expected, atol=2e-4)


def test_scores_by_the_window_equal_the_reference(rng):
    detector = cf.Detector("quadratic").fit(data.lfw_subset()[:30, 4:20, 5:20])
    template, scene = detector.labels_[0].templates[0], texture(rng, (90, 700))
    assert template.kernel.shape[:2] == (16, 15)
    expected = cf.reference.response_scores(scene, template.kernel, "quadratic", "window", (16, 15))
    assert_allclose(detector.score_map(scene), expected, atol=2e-4)


@pytest.mark.parametrize("color", [False, True])
def test_a_large_object_of_either_polarity_is_found_at_reduced_resolution(rng, color):
    def view(sign):
        turned = ndimage.rotate(data.camera()[80:200, 170:290], rng.uniform(-5, 5), reshape=False)
        return np.dstack([128 + sign * (turned[15:105, 15:105] - 128.0)] * 3)

    detector = cf.Detector("quadratic", color=color).fit([view(sign) for sign in [1, -1] * 5])
    assert detector.labels_[0].templates[0].cell >= 5
    scene = np.dstack([data.moon()] * 3).astype(float)
    paste(paste(scene, view(1), 51, 42), view(-1), 303, 350)
    found = detector.detect(scene)
    assert len(found) == 2
    assert all(is_found(found, [x, y, 90, 90], within=5) for x, y in [(51, 42), (303, 350)])


def test_unboxed_spots_do_no_harm(rng):
    scenes, boxes = faint_spots(rng, 60)
    detector = cf.Detector().fit_scenes(
        list(map(np.hstack, zip(scenes[:20], scenes[20:40], strict=True))), boxes[:20]
    )
    assert sum(map(is_found, map(detector.detect, scenes[40:]), boxes[40:], strict=True)) >= 14


def test_boxes_of_one_pixel_and_flat_ones_are_given_room(rng):
    scene = texture(rng, (80, 80)) / 10
    scene[20, 30] = scene[50:53, 10:13] = 200
    for box in ([30, 20, 1, 1], [10, 50, 3, 3]):
        assert is_found(cf.Detector().fit_scenes([scene], [[box]]).detect(scene), box)


def test_such_a_model_is_saved_whole_and_can_be_updated(rng, spotter):
    scenes, boxes = faint_spots(rng, 12)
    copy = pickle.loads(pickle.dumps(spotter))
    assert list(copy.detect(scenes[0]).rows()) == list(spotter.detect(scenes[0]).rows())
    copy.update_scenes(scenes[:2], boxes[:2], background=[texture(rng, (200, 200))])
    assert (copy.labels_[0].examples, copy.method_) == (32, spotter.method_)
    assert sum(map(is_found, map(copy.detect, scenes[2:]), boxes[2:], strict=True)) >= 8


def test_options_that_a_quadratic_detector_lacks_are_refused():
    with pytest.raises(ValueError, match="works on intensities"):
        cf.Detector("quadratic", "gradients").fit([np.eye(9)])


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_faint_spots_are_enough(rng, count):
    detector = cf.Detector().fit_scenes(*faint_spots(rng, count))
    scenes, boxes = faint_spots(rng, 20)
    found = [detector.detect(scene, -np.inf, max_detections=1) for scene in scenes]
    assert sum(map(is_found, found, boxes, strict=True)) > 10  # The cosine finds at most 2.


def test_a_spot_is_found_in_a_small_scene_and_a_large_crop_is_no_spot(rng, spotter):
    y, x = np.indices((36, 36))
    scene = rng.normal(size=y.shape) + 50 * np.exp(-((y - 18) ** 2 + (x - 17) ** 2) / 2)
    assert is_found(spotter.detect(scene), [16, 17, 3, 3])
    with pytest.raises(ValueError, match="is a spot of 3 x 3 pixels"):
        spotter.update([data.coins()[16:72, 305:365]])


def test_a_letter_on_a_page_is_not_taken_for_a_spot():
    for box in with_margin(LETTERS, 1):
        detector = cf.Detector().fit_scenes([data.page()], [[box]])
        assert detector.labels_[0].templates[0].normalization == "window"
