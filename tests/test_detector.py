import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import LAYOUTS, corners, paste, texture
from processes import extra_megabytes

either_features = pytest.mark.parametrize("features", ["gradients", "intensity"])
PLACES = [(20, 30), (200, 41), (113, 150)]


@pytest.fixture
def thing(rng):
    return texture(rng, (36, 48)).round()


@pytest.fixture
def scene(rng, thing):
    pixels = texture(rng, (230, 300)).round()
    for place in PLACES:
        paste(pixels, thing, *place)
    return pixels.clip(0, 255)


@either_features
def test_each_object_is_reported_once_best_first(thing, scene, features):
    detector = cf.Detector(features=features).fit([thing])
    found = detector.detect(scene)
    assert detector.features_ == features
    assert_allclose(corners(found), PLACES, atol=0.05)
    assert_array_equal(found.boxes[:, 2:], [[48, 36]] * 3)
    assert_array_equal(found.scores, sorted(found.scores, reverse=True))
    assert found.labels.tolist() == ["object"] * 3
    assert found.best_rejected_score < found.threshold == detector.threshold_ <= found.scores.min()


@pytest.mark.parametrize("side", [10, 16, 32, 64, 128])
@pytest.mark.parametrize("kind", ["photograph", "noise"])
@pytest.mark.parametrize("order", [1, 3])
def test_a_copy_at_a_fractional_offset_is_placed_within_a_tenth_of_a_pixel(rng, side, kind, order):
    source = (
        data.camera()[120:270, 220:370] * 1.0
        if kind == "photograph"
        else rng.normal(128, 30, (150, 150))
    )
    window = np.s_[10 : 10 + side, 10 : 10 + side]
    detector = cf.Detector().fit([source[window]])
    for x, shift in enumerate(rng.uniform(-0.5, 0.5, (6, 2)), 70):
        scene = paste(
            texture(rng, (240, 240)), ndimage.shift(source, shift, order=order)[window], x, 81
        )
        assert_allclose(detector.detect(scene).boxes[0, :2], np.add((x, 81), shift[::-1]), atol=0.1)


@either_features
@pytest.mark.parametrize("place", [(-14, 50), (166, 50), (60, -10), (60, 124), (-8, -6)])
def test_an_object_partly_outside_is_found(rng, thing, features, place):
    found = (
        cf.Detector(features=features)
        .fit([thing])
        .detect(paste(texture(rng, (150, 200)), thing, *place))
    )
    assert_allclose(found.boxes[:, :2], [place], atol=0.1)


@either_features
def test_objects_everywhere_are_found_once_across_tiles(rng, thing, features):
    places = [(x + y % 7, y) for y in range(3, 1100, 41) for x in range(1, 1400, 57)]
    scene = texture(rng, (1150, 1480))
    for place in places:
        paste(scene, thing, *place)
    assert_allclose(
        corners(cf.Detector(features=features).fit([thing]).detect(scene)), places, atol=0.05
    )


@either_features
def test_a_long_strip(rng, features):
    strip = texture(rng, (16, 40000))
    found = cf.Detector(features=features).fit([strip[:, 35000:35040]]).detect(strip)
    assert_allclose(found.boxes[:1, :2], [[35000, 0]], atol=0.05)


@either_features
def test_type_layout_gain_and_offset_change_nothing(thing, scene, features):
    detector = cf.Detector(features=features).fit([thing])
    expected = detector.detect(scene.astype("u1"))
    for variant in [
        (scene * 16 + 5).astype(">u2"), scene.astype("f2"), (scene / 255).astype("f4"),
        scene * 1e-200, (scene + 30000).astype("f4"),
        scene.astype("i8") + 10**12, np.dstack([scene] * 3),
        *(layout(scene.astype("f4")) for layout in LAYOUTS.values()),
    ]:  # fmt: skip
        found = detector.detect(variant)
        assert_allclose(corners(found), corners(expected), atol=0.01)
        assert_allclose(found.scores, expected.scores, atol=1e-3)


@either_features
@pytest.mark.parametrize("marker", [np.nan, np.inf, np.finfo("f4").min, -9999])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_no_data_spoils_only_its_surroundings(thing, scene, features, marker, dtype):
    detector = cf.Detector(features=features).fit([thing])
    holed = scene.astype(dtype)
    holed[105:] = marker
    holed[5, 130] = marker
    found = detector.detect(holed)
    assert_allclose(corners(found), PLACES[:2], atol=0.05)
    assert_allclose(
        detector.score_map(holed)[30:60, 20:70], detector.score_map(scene)[30:60, 20:70], atol=1e-3
    )


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (8, 8), (20, 500), (300, 300)])
def test_small_and_flat_scenes_hold_nothing(rng, thing, shape):
    found = (
        cf.Detector()
        .fit([thing])
        .detect(np.zeros(shape) if shape[0] == 300 else rng.random(shape), -np.inf)
    )
    assert found.boxes.shape == (0, 4)
    assert found.best_rejected_score is None


def test_a_very_long_object_is_calibrated_too(rng):
    scene = rng.random((60, 3300))
    assert_allclose(
        cf.Detector(features="gradients").fit([scene[20:28, 100:3100]]).detect(scene).boxes[:, :2],
        [(100, 20)],
        atol=0.1,
    )


def test_thresholds_rates_and_limits(thing, scene):
    detector = cf.Detector().fit([thing])
    every = detector.detect(scene, -np.inf)
    assert len(every) > 20
    assert detector.detect(scene).best_rejected_score == pytest.approx(every.scores[3])
    assert_array_equal(detector.detect(scene, every.scores[9]).scores, every.scores[:10])
    assert_array_equal(detector.detect(scene, -np.inf, max_detections=5).boxes, every.boxes[:5])
    assert detector.detect(scene, np.inf).best_rejected_score == every.scores[0]
    assert (
        len(detector.detect(scene, -np.inf, max_overlap=0))
        < len(every)
        < len(detector.detect(scene, -np.inf, max_overlap=1))
    )
    thresholds = [detector.detect(scene, false_alarms=rate).threshold for rate in (1e-3, 1, 100)]
    assert 1 > thresholds[0] > thresholds[1] > thresholds[2] > 0


def test_the_score_map_on_intensities_equals_the_reference(rng):
    scene = rng.random((100, 120))
    example = scene[30:66, 20:68]
    detector = cf.Detector(features="intensity").fit([example])
    expected = cf.reference.window_scores(scene[..., None], detector.labels_[0].templates[0].kernel)
    assert_allclose(detector.score_map(scene), expected, atol=2e-5)
    assert_allclose(expected[18:-17, 24:-23], cf.match_template(scene, example), atol=1e-6)


def test_smooth_copies_are_scanned_for_coarsely_and_scored_in_full(rng):
    scene = texture(rng, (330, 600), 2.5)
    detector = cf.Detector(features="intensity").fit([scene[61:100, 91:136]])
    (template,) = detector.labels_[0].templates
    assert template.cell == 3
    expected = cf.reference.window_scores(
        scene.reshape(110, 3, 200, 3, 1).mean(axis=(1, 3)), template.kernel
    )
    assert_allclose(detector.score_map(scene)[1::3, 1::3], expected, atol=2e-5)
    assert_allclose(detector.detect(scene).scores, [1], atol=1e-4)


def test_the_score_map_on_gradients_equals_the_reference(rng):
    scene = texture(rng, (330, 600))
    detector = cf.Detector().fit([scene[60:93, 90:129]])
    (template,) = detector.labels_[0].templates
    expected = cf.reference.window_scores(
        cf.reference.gradient_features(scene, 3), template.kernel, 0.03
    )
    assert template.cell == 3
    assert_allclose(detector.score_map(scene)[1::3, 1::3], expected, atol=2e-4)


@pytest.mark.parametrize("names", [["bolt", "nut", "é =1"], [7, -1, 3]])
def test_labels_of_different_sizes_share_one_threshold(rng, tmp_path, names):
    things = [texture(rng, shape) for shape in [(20, 20), (40, 90), (44, 70)]]
    scene = texture(rng, (230, 300))
    for one, place in zip(things, PLACES, strict=True):
        paste(scene, one, *place)
    cf.Detector().fit(things, names).save(tmp_path / "model")
    detector = cf.load(tmp_path / "model")
    found = detector.detect(scene)
    assert found.labels[found.boxes[:, 1].argsort()].tolist() == names
    assert_allclose(corners(found), PLACES, atol=0.05)
    maps = [detector.score_map(scene, name) for name in names]
    assert_array_equal(detector.score_map(scene), np.max(maps, axis=0))
    assert_allclose(np.unravel_index(maps[1].argmax(), scene.shape), (41 + 20, 200 + 45), atol=2)
    # Chance scores of a small filter run higher, until the labels are put on one footing.
    detector = cf.Detector(features="gradients").fit(things, names)
    chance = [detector.score_map(texture(rng, (700, 700)), name).max() for name in names]
    assert max(chance) < 1.5 * min(chance)


@either_features
def test_a_colour_model_tells_colours_of_one_luminance_apart(rng, features):
    shade = np.hypot(*(np.indices((40, 40)) - 19.5))[..., None] < 14
    red, green = (128 + shade * np.array(colour) for colour in [(100, 0, 0), (0, 51, 0)])
    scene = paste(paste(np.full((120, 200, 3), 128), red, 20, 30), green, 120, 50) + rng.normal(
        0, 1, (120, 200, 3)
    )
    examples = [one + rng.normal(0, 1, one.shape) for one in (red, green)]
    found = cf.Detector(features=features, color=True).fit(examples, ["red", "green"]).detect(scene)
    assert found.labels[found.boxes[:, 0].argsort()].tolist() == ["red", "green"]


def test_thousands_of_examples(rng, thing, scene):
    examples = thing + 25 * rng.standard_normal((2000, *thing.shape))
    detector = cf.Detector().fit(examples, background=rng.normal(128, 30, (200, 36, 48)))
    assert detector.labels_[0].examples == 2000
    assert_allclose(corners(detector.detect(scene)), PLACES, atol=0.1)


def test_unequal_examples_widen_the_search_to_other_sizes():
    def face(index, side):
        return ndimage.zoom(data.lfw_subset()[index], side / 25, order=1)

    detector = cf.Detector().fit([face(i, side) for i, side in enumerate([42, 46, 50, 54, 60])])
    assert [t.width for t in detector.labels_[0].templates] == [50, 35, 42, 60, 72]
    assert detector.detect(np.pad(face(2, 72), 30, "edge")).boxes[:, 2].tolist() == [72]


def test_boxes_in_scenes_may_be_fractional_labelled_and_absent(thing, scene):
    detector = cf.Detector().fit_scenes(
        [scene, scene[::-1]], [[(20.4, 30, 48, 36), (200.4, 41, 48, 36)], []], [["a", "a"], []]
    )
    found = detector.detect(scene)
    assert_allclose(corners(found), np.add(PLACES, (0.4, 0)), atol=0.5)
    assert set(found.labels) == {"a"}


def test_training_repeats_and_pickles(thing, scene, threads):
    examples = [thing + noise for noise in np.random.default_rng(1).normal(0, 15, (9, 36, 48))]
    pickles = []
    for count in (1, 3):
        threads(count)
        pickles.append(pickle.dumps(cf.Detector().fit(examples, background=[scene[::-1]])))
    assert pickles[0] == pickles[1]
    assert_allclose(corners(pickle.loads(pickles[0]).detect(scene)), PLACES, atol=0.1)
    assert pickle.loads(pickle.dumps(cf.Detector(seed=4))).seed == 4


def test_a_failed_fit_keeps_the_old_model(thing, scene):
    detector = cf.Detector().fit([thing])
    with pytest.raises(ValueError, match="flat"):
        detector.fit([0 * thing])
    assert len(detector.detect(scene)) == 3


@either_features
def test_a_huge_scene_needs_little_memory(features):
    setup = (
        "scene = rng.integers(0, 256, (10000, 10000), np.uint8); "
        f"detector = cf.Detector(features={features!r}).fit([scene[9000:9020, 50:70]])"
    )
    assert (
        extra_megabytes(setup, "assert abs(detector.detect(scene).boxes[0, 1] - 9000) < 0.1") < 200
    )


EYE = np.eye(9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.fit([]), "examples is empty"),
        (lambda d: d.fit([EYE, np.ones((9, 9))]), "example 1 is flat"),
        (lambda d: d.fit([EYE, np.ones((0, 9))]), "example 1 is empty"),
        (lambda d: d.fit([np.eye(2)]), "each side must be from 3"),
        (lambda d: d.fit([EYE * np.nan]), "example 0 holds NaN"),
        (lambda d: d.fit([np.where(EYE, np.inf, 0)]), "example 0 holds NaN, infinity"),
        (lambda d: d.fit([EYE], background=[EYE * np.nan]), "background image 0 holds NaN"),
        (lambda d: d.fit(EYE), "one image"),
        (lambda d: d.fit(np.ones((9, 9, 3))), "one colour image"),
        (lambda d: d.fit([np.ones(9)]), r"shape \(9,\)"),
        (lambda d: d.fit(["a.png"]), "read_image"),
        (lambda d: d.fit([EYE], ["a", "b"]), "there are 2 labels"),
        (lambda d: d.fit([EYE], []), "there are 0 labels"),
        (lambda d: d.fit([EYE, EYE], ["a", 1]), "all strings or all integers"),
        (lambda d: d.fit([EYE, -EYE]), "cancel out"),
        (lambda d: d.fit_scenes([EYE], [[]]), "no boxes"),
        (lambda d: d.fit_scenes([EYE], []), "one for each of the 1 scenes"),
        (lambda d: d.fit_scenes([EYE], [[0, 0, 5, 5]]), r"must be \(n, 4\)"),
        (lambda d: d.fit_scenes([EYE], [[(20, 0, 5, 5)]]), "box 0 of scene 0 has its centre"),
        (lambda d: d.fit_scenes([EYE], [[(0, 0, -5, 5)]]), "-5 wide"),
        (lambda d: d.fit_scenes([EYE], [[(np.nan, 0, 5, 5)]]), "must be finite"),
        (lambda d: d.detect(EYE), "not trained"),
        (lambda d: d.fit([EYE]).detect(EYE, 0.5, 1), "only one"),
        (lambda d: d.fit([EYE]).detect(EYE, np.nan), "threshold is NaN"),
        (lambda d: d.fit([EYE]).detect(EYE, false_alarms=0), "false_alarms is 0"),
        (lambda d: d.fit([EYE]).detect(EYE, max_overlap=2), "max_overlap is 2"),
        (lambda d: d.fit([EYE]).detect(EYE, max_detections=2.5), "must be an integer"),
        (lambda d: d.fit([EYE]).detect(np.ones((3, 90, 90))), "bands last"),
        (lambda d: d.fit([EYE]).score_map(EYE, "cat"), "label is 'cat'"),
        (lambda d: cf.Detector(features="hog").fit([EYE]), "features is 'hog'"),
        (
            lambda d: cf.Detector(color=True).fit([np.dstack([EYE] * 3)]).detect(EYE),
            "scene has 1 bands",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(cf.Detector())
