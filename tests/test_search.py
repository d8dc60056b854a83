"""Searches over angles and scales."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data, transform

import corrfilt as cf
from corrfilt._detect_options import DetectOptions
from corrfilt._drawing import draw_detections, picture_of
from helpers import texture
from jobs import cut, screen
from parts import clutter, errors, lay, photograph, strew
from test_search_area import KINDS, SAVED, assert_same, in_pieces, saved

CIRCLE = (-180, 180)
FACE = transform.resize(photograph("astronaut")[60:190, 160:290], (56, 44), anti_aliasing=True)


@cache
def detector_of(features):
    return cf.Detector(features=features).fit([FACE])


def strewn(example, count, seed=0, shape=(420, 560), noise=4, **ranges):
    rng = np.random.default_rng(seed)
    scene = clutter(rng, *shape)
    poses = strew(rng, scene, example, count, **ranges)
    return (scene + rng.normal(0, noise, shape)).astype("f4"), poses


@pytest.mark.parametrize("features", ["gradients", "intensity", "pulse"])
def test_twenty_turned_copies_are_each_found_once_and_precisely(features):
    scene, poses = strewn(FACE, 20)
    found = detector_of(features).detect(scene, angle_range=CIRCLE)
    assert len(found) == 20
    assert errors(found, poses, 44).max() < 0.1
    np.testing.assert_array_equal(found.boxes[:, 2:], [[44, 56]] * 20)


def test_angles_are_counter_clockwise_and_stay_in_the_range():
    scene = texture(np.random.default_rng(0), (120, 140))
    scene[30:74, 50:106] = np.rot90(FACE)
    for angles, expected in [(CIRCLE, 90), ((-360, 0), -270), ((90, 90), 90), ((20, 88), 88)]:
        found = detector_of("gradients").detect(scene, angle_range=angles)
        assert found.angles == pytest.approx([expected], abs=0.02)
        assert found.boxes[0] == pytest.approx([56, 24, 44, 56], abs=0.3 * (expected == 88) + 0.02)
    assert len(detector_of("gradients").detect(scene, angle_range=(-45, 45))) == 0


@pytest.mark.parametrize("features", ["gradients", "intensity"])
@pytest.mark.parametrize(("angles", "scales"), [((0, 0), (0.5, 3)), ((-60, 100), (0.7, 1.6))])
def test_scales_are_refined_between_the_steps(features, angles, scales):
    scene, poses = strewn(FACE, 9, 1, (680, 680), angles=angles, scales=scales)
    found = detector_of(features).detect(scene, angle_range=angles, scale_range=scales)
    assert len(found) == 9
    assert (errors(found, poses, 44) < [0.15, 0.2, 0.005]).all()


def exhaustive(detector, scene, angles, scales):
    """Plain scans of the scene turned and scaled back: the centres and scores that they find."""
    side = int(np.hypot(*scene.shape[:2]) / min(scales))
    down, across = np.indices((side, side)) + (1 - side) / 2
    middle = (scene.shape[1] + 1j * scene.shape[0]) / 2
    smooth = ndimage.spline_filter(scene, mode="nearest")
    for turn in (scale * np.exp(-1j * np.radians(angle)) for angle in angles for scale in scales):
        at = middle + turn * (across + 1j * down) - 0.5 - 0.5j
        view = ndimage.map_coordinates(smooth, [at.imag, at.real], mode="nearest", prefilter=False)
        found = detector.detect(view, 0.1)
        x, y = (found.boxes[:, :2] + (found.boxes[:, 2:] - side) / 2).T
        yield from zip(middle + turn * (x + 1j * y), found.scores, strict=True)


@pytest.mark.parametrize("features", ["gradients", "intensity"])
@pytest.mark.parametrize(
    ("angles", "scales"),
    [(np.arange(-180, 181, 4), [1]), ([0], np.geomspace(0.8, 1.25, 13))],
    ids=["angles", "scales"],
)
def test_nothing_is_lost_that_an_exhaustive_search_finds(features, angles, scales):
    """The objects are other people than the examples, so many score near the threshold."""
    faces = [ndimage.zoom(255 * face, 1.6) for face in data.lfw_subset()[:50]]
    detector = cf.Detector(features=features, clusters=1).fit(faces[:20])
    ranges = (angles[0], angles[-1]), (scales[0], scales[-1])
    rng = np.random.default_rng(2)
    scene = texture(rng, (320, 320), 2)
    poses = strew(rng, scene.copy(), faces[0], 16, *ranges)
    for face, pose in zip(faces[20:], poses, strict=False):
        lay(scene, face, *pose)
    centres, scores = map(np.array, zip(*exhaustive(detector, scene, angles, scales), strict=True))
    best = np.array([scores[abs(centres - x - 1j * y) < 5].max(initial=0) for x, y in poses[:, :2]])

    least = np.quantile(best, 0.25)
    found = detector.detect(scene, 0.96 * least, angle_range=ranges[0], scale_range=ranges[1])
    assert errors(found, poses[best >= least], 40)[:, 0].max() < 6


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_saved_detector_finds_its_objects_in_a_turned_and_larger_scene(kind):
    detector, scene = cf.load(SAVED / f"{kind}.corrfilt"), cf.read_image(SAVED / "scene.png")
    x, y, width, height = detector.detect(scene).boxes[0]
    turned = lay(np.zeros((300, 300, 3)) + np.median(scene, (0, 1)), scene, 150, 150, 35, 1.15)
    centre = complex(x + width / 2 - 80, y + height / 2 - 60) * 1.15 * np.exp(-1j * np.radians(35))
    found = detector.detect(turned, angle_range=(10, 60), scale_range=(0.9, 1.4))
    pose = np.array([[150 + centre.real, 150 + centre.imag, 0, 1]])
    # These two learned several objects at once, and so place each only roughly.
    assert errors(found, pose, 1)[0, 0] < (4 if kind in ("quadratic", "sizes") else 1.5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {"angle_range": (-40, 25), "false_alarms": 100},
        {"scale_range": (0.8, 1.5), "threshold": -np.inf, "max_detections": 10},
    ],
    ids=["angles", "scales"],
)
def test_pieces_give_what_the_whole_scene_gives(kind, options):
    detector, scene = saved(kind)
    mask = np.indices(scene.shape[:2]).sum(axis=0) > 200
    found = in_pieces(detector, scene, DetectOptions(**options), 131, 257, mask)
    assert_same(found, detector.detect(scene, mask=mask, **options))


def test_a_drawing_is_told_from_near_misses_at_any_angle():
    picture, boxes = screen()
    save, same = (cut(picture, boxes[0] + shift).mean(axis=2) for shift in (0, [127, 55, 0, 0]))
    rng = np.random.default_rng(0)
    scene = np.full((440, 880), 240.0)
    poses = strew(rng, scene[:, :440], save, 16)
    strew(rng, scene[:, 440:], same, 16)
    found = cf.Detector().fit([save]).detect(scene, angle_range=CIRCLE)
    assert len(found) == 16
    assert errors(found, poses, 96).max() < 0.2


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_a_nearly_symmetric_part_is_not_taken_for_its_reverse(features):
    half = texture(np.random.default_rng(3), (40, 64), 2)
    part = (half + np.rot90(half, 2)) / 2
    part[8:15, 10:17] += 50
    scene, poses = strewn(part, 20)
    found = cf.Detector(features=features).fit([part]).detect(scene, angle_range=CIRCLE)
    assert errors(found, poses, 64).max() < 0.2


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_a_masked_example_is_found_on_any_background(features):
    mask = np.hypot(*(np.indices(FACE.shape) - [[[27.5]], [[21.5]]]) / [[[27]], [[21]]]) < 1
    detector = cf.Detector(features=features).fit([FACE * mask], masks=[mask])
    scene, poses = strewn(FACE, 12, mask=mask, scales=(0.9, 1.2))
    found = detector.detect(scene, angle_range=CIRCLE, scale_range=(0.9, 1.2))
    assert len(found) == 12
    assert errors(found, poses, 44).max() < 0.3


@pytest.mark.parametrize(
    ("name", "crop"), [("coffee", np.s_[23:121, 153:178]), ("page", np.s_[104:180, 267:375])]
)
def test_a_part_whose_coarse_shape_misleads_is_found_at_every_angle(name, crop):
    """One has its detail at its edge, and the other is mostly a slope of light."""
    part = photograph(name)[crop]
    detector = cf.Detector(features="intensity").fit([part])
    for angle in range(3, 360, 17):
        scene = lay(photograph("grass")[:160, :160], part, 80.6, 80, angle)
        found = detector.detect(scene, angle_range=CIRCLE)
        assert errors(found, np.array([[80.6, 80, angle, 1]]), part.shape[1]).max() < 0.2


def test_a_search_raises_the_threshold_of_a_small_smooth_part_over_its_look_alikes():
    detector = cf.Detector().fit([photograph("astronaut")[438:461, 441:456]])
    assert len(detector.detect(photograph("brick"), angle_range=CIRCLE)) <= 1


def test_long_parts_side_by_side_are_judged_by_their_turned_boxes():
    bar = texture(np.random.default_rng(4), (18, 90))
    scene = texture(np.random.default_rng(5), (200, 200), 3)
    poses = np.array([(100, 100 + 25 * i, 45, 1) for i in (-1, 0, 1)] + [(30, 100, 90, 1)], float)
    poses = np.vstack([poses, [10, 100, 90, 1]])
    for pose in poses:
        lay(scene, bar, *pose)
    found = cf.Detector().fit([bar]).detect(scene, angle_range=CIRCLE, max_overlap=0.05)
    assert len(found) == 5
    assert errors(found, poses, 90).max() < 0.1


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_edges_gaps_and_levels_of_a_scene(features):
    scene = texture(np.random.default_rng(6), (200, 260), 2)
    poses = np.array([(14, 60, 30, 1), (150, 186, -100, 1), (120, 60, 170, 1), (210, 70, 60, 1)])
    for pose in poses:
        lay(scene, FACE, *pose)
    scene[70, 210] = np.nan
    scene[130, 110] = 1e5
    for pixels in (scene, (scene + 3e4).astype("f4"), scene * 1e-12):
        found = detector_of(features).detect(pixels, angle_range=CIRCLE)
        assert len(found) == 3
        assert errors(found, poses[:3], 44).max() < 0.1


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (3, 400), (30, 30), (100, 100)])
@pytest.mark.parametrize("kind", ["gradients", "coarse", "quadratic"])
def test_nothing_is_found_in_an_empty_scene(kind, shape):
    detector = cf.load(SAVED / f"{kind}.corrfilt")
    for value in (7, np.nan):
        scene = np.full(shape, value, "f4")
        assert len(detector.detect(scene, -np.inf, angle_range=CIRCLE, scale_range=(1, 1.3))) == 0


def test_a_tiny_object_is_not_seen_in_the_few_pixels_at_an_edge():
    spot = texture(np.random.default_rng(0), (5, 5), 1)
    noise = np.random.default_rng(1).normal(size=(12, 3000))
    found = cf.Detector().fit([spot]).detect(noise, 0.5, angle_range=CIRCLE)
    assert (abs(found.boxes[:, 1] + 2.5 - 6) < 4.5).all()


def test_a_threshold_cuts_the_list_of_all_peaks():
    scene, _ = strewn(FACE, 5, shape=(250, 300))
    detector = detector_of("gradients")
    every, some = (detector.detect(scene, t, angle_range=CIRCLE) for t in (-np.inf, None))
    assert some.threshold > detector.threshold_
    assert len(every) > 20
    np.testing.assert_allclose(some.boxes, every.boxes[every.scores >= some.threshold], atol=0.02)
    assert some.best_rejected_score == pytest.approx(every.scores[len(some)], abs=0.03)


def test_no_range_is_a_plain_scan_and_threads_agree():
    scene, _ = strewn(FACE, 5, angles=(-2, 2))
    detector = cf.Detector().fit([FACE])
    plain = detector.detect(scene, angle_range=(0, 0), scale_range=(1, 1))
    np.testing.assert_array_equal(plain.scores, detector.detect(scene).scores)
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda n: detector.detect(scene, angle_range=(-n, n)), [5, 6, 7, 8] * 2)
        )
    for first, again in zip(found[:4], found[4:], strict=True):
        np.testing.assert_array_equal(first.scores, again.scores)


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_false_alarms_come_at_the_rate_asked_for_where_clutter_has_a_grain(features, tmp_path):
    noise = np.random.default_rng(7).normal(size=(2, 900, 900))
    known, unseen = ndimage.gaussian_filter(noise, (0, 1.5, 3))
    cf.Detector(features=features).fit([FACE], background=[known]).save(tmp_path / "model")
    detector = cf.load(tmp_path / "model")
    for ranges in (
        {},
        {"angle_range": CIRCLE},
        {"angle_range": (-20, 20)},
        {"angle_range": (60, 120)},
        {"scale_range": (0.8, 1.25)},
    ):
        assert 10 <= len(detector.detect(unseen, false_alarms=30 / 0.81, **ranges)) <= 90


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"angle_range": (10, -10)}, "from low to high"),
        ({"angle_range": (0, 361)}, "at most 360"),
        ({"angle_range": (np.nan, 5)}, "angle_range is"),
        ({"angle_range": 30}, "two numbers"),
        ({"angle_range": ()}, "two numbers"),
        ({"angle_range": CIRCLE, "angle_step": 0}, "angle_step is 0"),
        ({"angle_range": CIRCLE, "angle_step": 1e-300}, "at most 20000 poses"),
        ({"angle_step": 5}, "needs an angle_range"),
        ({"scale_range": (2, 1)}, "from low to high"),
        ({"scale_range": (0, 1)}, "multiples of the examples' size"),
        ({"scale_range": (1, np.inf)}, "multiples of the examples' size"),
        ({"scale_range": (1, 2), "scale_step": 0.1}, "ratio above 1"),
        ({"scale_step": 1.1}, "needs a scale_range"),
    ],
)
def test_empty_and_absurd_ranges_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        detector_of("gradients").detect(np.zeros((9, 9)), **options)


def test_a_turned_box_is_drawn_turned():
    found = cf.Detections(
        np.array([[20.0, 45, 60, 10]]), np.ones(1), np.zeros(1), np.r_[45.0], 0, 0
    )
    picture = picture_of(np.zeros((100, 100), "u1"))
    draw_detections(picture, found, [0])
    y, x = np.nonzero(np.asarray(picture)[35:, :, 0])
    assert abs(x + y + 35 - 99).max() <= 9
    assert x.min() <= 27


def test_no_two_turned_boxes_overlap_by_more_than_is_allowed():
    scene, _ = strewn(FACE, 4, shape=(200, 260))

    def largest_overlap(allowed):
        found = detector_of("gradients").detect(
            scene, -np.inf, max_detections=40, max_overlap=allowed, angle_range=CIRCLE
        )
        # OpenCV's angles run clockwise.
        boxes = [
            ((x + width / 2, y + height / 2), (width, height), -angle)
            for (x, y, width, height), angle in zip(found.boxes, found.angles, strict=True)
        ]
        outlines = (cv2.rotatedRectangleIntersection(*pair)[1] for pair in combinations(boxes, 2))
        shared = max(cv2.contourArea(cv2.convexHull(o)) for o in outlines if o is not None)
        return shared / (2 * FACE.size - shared)

    assert largest_overlap(0.1) <= 0.1 + 1e-4 < largest_overlap(0.6)
