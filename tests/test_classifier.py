import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import corrfilt as cf
from helpers import seeds, texture
from jobs import portraits, radar_chips

FEATURES = ["intensity", "contrast", "gradients"]


@pytest.fixture(scope="module")
def people():
    return cf.FilterClassifier().fit(*portraits(np.random.default_rng(1), classes=20, views=8))


@settings(max_examples=40)
@given(
    seeds, st.sampled_from(FEATURES), st.sampled_from([1, 2, 3, 6]), st.booleans(), st.booleans()
)
def test_scores_equal_the_reference(seed, features, cell, remove_common, color):
    rng = np.random.default_rng(seed)
    shape = (*rng.integers(13, 60, 2), 3)
    images = np.array([texture(rng, shape, (1, 1, 0)) for _ in range(12)]) - 128 * (seed % 2)
    options = {"cell": cell, "alpha": rng.uniform(0.1, 1), "remove_common": remove_common}
    native = cf.FilterClassifier(features, clusters=3, turn=0, color=color, **options)
    expected = cf.reference.FilterClassifier(features, color=color, **options)
    scores = [
        model.fit(images[:9], list("cab") * 3).decision_function(images)
        for model in (native, expected)
    ]
    # Gradients take square roots, which turn a rounding near zero into 1e-3 of one feature.
    assert_allclose(*scores, atol=2e-4 if features == "gradients" else 2e-5)


def test_scores_are_the_peaks_of_the_filters_that_it_shows(rng, people):
    image, filters = portraits(rng)[0][0], people.filters()
    peaks = cf.reference.circular_peaks(people.prefiltered(image), filters.kernels)
    expected = [(peaks - filters.offsets)[filters.labels == name].max() for name in people.classes_]
    assert_allclose(people.decision_function([image])[0], expected, atol=1e-5)


def test_radar_chips_are_told_apart_at_any_aspect_and_shift(rng):
    classifier = cf.FilterClassifier().fit(*radar_chips(rng))
    chips, labels = radar_chips(rng, views=31)
    assert classifier.score(chips, labels) >= 0.98
    rolled = [np.roll(chip, rng.integers(-6, 7, 2), (0, 1)) for chip in chips]
    assert classifier.score(rolled, labels) >= 0.98
    one_filter = cf.FilterClassifier(clusters=1, turn=0).fit(*radar_chips(rng))
    assert one_filter.score(chips, labels) < 0.9


def test_handwritten_digits_of_other_writers_are_read():
    digits = load_digits()
    classifier = cf.FilterClassifier().fit(digits.images[:900], digits.target[:900])
    assert classifier.score(digits.images[900:], digits.target[900:]) > 0.95


@pytest.mark.parametrize("views", [1, 4])
def test_even_light_is_enough_training_for_side_light_and_shadow(rng, views):
    classifier = cf.FilterClassifier().fit(*portraits(rng, 20, views))
    images, labels = portraits(rng, 20, 5)
    ramp = np.linspace(0.1, 1, 50)
    for light in (1, ramp, ramp[::-1, None], np.clip(8 * ramp - 4, 0.1, 1)):
        assert classifier.score((images * light).round(), labels) >= 0.97
    assert (classifier.validation_accuracy_ is None) == (views == 1)


def test_one_image_each_tells_a_picture_from_its_negative(rng):
    image = portraits(rng)[0][0]
    classifier = cf.FilterClassifier().fit([image, ~image], ["plain", "negative"])
    other = portraits(rng)[0][0]
    assert classifier.predict([~other, other]).tolist() == ["negative", "plain"]


def test_clusters_follow_the_views_wherever_they_lie(rng):
    patterns = [texture(rng, (32, 32), 1) for _ in range(6)]
    noisy = [pattern + rng.normal(0, 20, (32, 32)) for pattern in patterns for _ in range(8)]
    images = [np.roll(image, rng.integers(-9, 9, 2), (0, 1)) for image in noisy]
    classifier = cf.FilterClassifier("intensity", clusters=3, turn=0, alpha=1, remove_common=False)
    kernels = classifier.fit(images, np.arange(48) // 24).filters().kernels
    likeness = [cf.reference.circular_peaks(classifier.prefiltered(p), kernels) for p in patterns]
    assert sorted(np.argmax(likeness, axis=1)) == list(range(6))
    # The taper leaves 0.91, and noise 0.97 of that in a mean of eight views or 0.83 in one.
    assert np.max(likeness, axis=1).min() > 0.86


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("zoom", [1, 8])
def test_the_shift_is_found(rng, features, zoom):
    scenes = [ndimage.zoom(texture(rng, (90, 90), 2), zoom, order=1) for _ in range(3)]
    part = np.s_[13 * zoom : 77 * zoom, 15 * zoom : 75 * zoom]
    classifier = cf.FilterClassifier(features).fit([scene[part] for scene in scenes], range(3))
    shifts = np.array([(0, 0), (5, -3), (-11, 8)])
    moved = [np.roll(scene, zoom * shifts[i], (0, 1))[part] for i, scene in enumerate(scenes)]
    found = classifier.classify(moved)
    assert found.labels.tolist() == [0, 1, 2]
    assert_allclose(found.shifts / zoom, shifts, atol=0.5)


def test_unknown_is_answered_at_the_rates_asked_for(rng, people):
    known, labels = portraits(rng, 20, 15)
    answers = people.predict(known, unknown_rate=0.2)
    assert 0.1 < np.mean(answers == -1) < 0.3
    assert_array_equal(answers[answers != -1], labels[answers != -1])
    strangers = portraits(rng, 80, 2, first=20)[0]
    assert 0.05 < people.classify(strangers, false_accept_rate=0.2).known.mean() < 0.4
    assert not people.classify([*strangers, np.zeros((50, 50))], unknown_rate=0.02).known.any()
    least = people.threshold(unknown_rate=0.2)
    assert_array_equal(people.predict(known, threshold=least), answers)
    assert people.predict(strangers[:1], threshold=least, unknown_label="?").tolist() == ["?"]


def test_true_claims_pass_and_false_ones_at_the_rate_asked_for(rng, people):
    images, labels = portraits(rng, 20, 20)
    assert people.verify(images, labels).all()
    false = (labels + rng.integers(1, 20, len(labels))) % 20
    assert 0.05 < people.verify(images, false, false_accept_rate=0.1).mean() < 0.2
    assert people.verify(images[[0, -1]], 0, false_accept_rate=1e-3).tolist() == [True, False]


def test_other_sizes_are_stretched_or_cut_as_fits(rng, people):
    images, labels = portraits(rng, 20, 1)
    assert people.score([ndimage.zoom(image, 1.7) for image in images], labels) == 1
    found = people.classify(np.pad(images, [(0, 0), (20, 12), (16, 16)], "edge"))
    assert_array_equal(found.labels, labels)
    assert_allclose(np.median(found.shifts, axis=0), (4, 0), atol=1)


@pytest.mark.parametrize("resize", ["zoom", "margin"])
def test_training_images_may_differ_in_size(rng, resize):
    def varied(images):
        if resize == "zoom":
            return [ndimage.zoom(image, rng.uniform(0.7, 1.6), order=1) for image in images]
        return [np.pad(image, rng.integers(0, 25), "edge") for image in images]

    (train, labels), (test, truth) = portraits(rng), portraits(rng)
    assert cf.FilterClassifier().fit(varied(train), labels).score(varied(test), truth) >= 0.95


def test_types_gain_and_colour_of_the_images_do_not_matter(rng, people):
    images = portraits(rng)[0][::4]
    expected = people.decision_function(images)
    for same in (images / 255, 1e-25 * images.astype("f4"), images.astype(">u2") * 16):
        assert_allclose(people.decision_function(same), expected, atol=1e-3)
    assert_allclose(people.decision_function(np.stack([images] * 3, -1)), expected, atol=1e-3)


def test_colour_tells_apart_what_luminance_cannot(rng):
    def chips():
        shapes = portraits(rng, 1, 12)[0][..., None] - 128.0
        return 128 + shapes * np.tile([(0.587, 0, 0), (0, 0.299, 0)], (6, 1))[:, None, None]

    labels = ["red", "green"] * 6
    assert cf.FilterClassifier(color=True).fit(chips(), labels).score(chips(), labels) == 1


def test_duplicates_change_nothing(rng):
    images, labels = portraits(rng, 4, 3)
    once = cf.FilterClassifier().fit(images, labels)
    twice = cf.FilterClassifier().fit([*images, *images], [*labels, *labels])
    assert_array_equal(once.decision_function(images), twice.decision_function(images))


def test_results_depend_neither_on_threads_nor_on_batches(rng, threads):
    images, labels = radar_chips(rng)
    first = cf.FilterClassifier(clusters=5).fit(images, labels)
    expected = first.decision_function(images)
    threads(1)
    assert pickle.dumps(cf.FilterClassifier(clusters=5).fit(images, labels)) == pickle.dumps(first)
    threads(3)
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(lambda image: first.decision_function([image])[0], images))
    assert_array_equal(singly, expected)
    assert_array_equal(first.decision_function(np.tile(images, (6, 1, 1)))[-96:], expected)


@pytest.mark.parametrize("names", [["b", "é", "a"], [10, 2, -3], [True, False], [2.0, 1.0]])
def test_labels_keep_their_type_through_saving(rng, tmp_path, names):
    images, labels = portraits(rng, len(names), 2)
    classifier = cf.FilterClassifier(alpha=0.5).fit(images, np.take(names, labels))
    classifier.save(tmp_path / "model")
    for copy in (cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(classifier))):
        assert copy.get_params() == classifier.get_params()
        assert copy.settings_ == classifier.settings_
        assert repr(copy.classes_.tolist()) == repr(sorted(names))
        assert copy.predict(images[::2]).tolist() == names
        assert_array_equal(copy.decision_function(images), classifier.decision_function(images))
        assert copy.threshold(unknown_rate=0.3) == classifier.threshold(unknown_rate=0.3)
        copy.save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_it_is_a_scikit_learn_classifier(rng, people):
    assert is_classifier(people)
    with pytest.raises(NotFittedError):
        clone(people).predict([np.eye(9)])
    images, labels = portraits(rng, 2, 6)
    assert (
        cross_val_score(cf.FilterClassifier(), images, labels, cv=2, scoring="roc_auc").min() == 1
    )
    search = GridSearchCV(cf.FilterClassifier(), {"cell": np.array([2, 4])}, cv=2)
    assert search.fit(list(images), labels).best_score_ == 1
    assert people.predict([]).shape == (0,)


def test_the_settings_that_it_chose_give_the_same_model(rng):
    images, labels = radar_chips(rng)
    chosen = cf.FilterClassifier().fit(images, labels)
    given = cf.FilterClassifier(**chosen.settings_).fit(images, labels)
    assert_array_equal(given.decision_function(images), chosen.decision_function(images))


IMAGES = list(np.random.default_rng(0).random((2, 12, 12)))


@pytest.mark.parametrize(
    ("images", "labels", "options", "message"),
    [
        ([], [], {}, "images is empty"),
        (IMAGES, ["a"], {}, "1 labels but there must be one for each of the 2"),
        (IMAGES, "ab", {}, "must be a sequence"),
        (IMAGES, ["a", 1], {}, "all strings or all integers"),
        (IMAGES, [0.5, 1], {}, "all strings or all integers"),
        (IMAGES, ["a", ""], {}, "label of image 1 is empty"),
        ([IMAGES[0], np.ones((20, 20))], [0, 1], {}, "image 1 is flat"),
        ([IMAGES[0], np.full((12, 12), np.nan)], [0, 1], {}, "image 1 holds NaN"),
        ([IMAGES[0], np.eye(2)], [0, 1], {}, "image 1 is 2 x 2"),
        ([IMAGES[0], np.dstack(IMAGES)], [0, 1], {"color": True}, "image 1 has 2 bands"),
        (IMAGES, [0, 1], {"features": "edges"}, "features is 'edges'"),
        (IMAGES, [0, 1], {"cell": 12}, "cell is 12"),
        (IMAGES, [0, 1], {"alpha": 0}, "alpha is 0"),
        (IMAGES, [0, 1], {"clusters": 0}, "clusters is 0"),
        (IMAGES, [0, 1], {"turn": 90}, "turn is 90"),
    ],
)
def test_bad_training_input_is_named(images, labels, options, message):
    with pytest.raises(ValueError, match=message):
        cf.FilterClassifier(**options).fit(images, labels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.predict(IMAGES[0]), "one image"),
        (lambda c: c.predict(IMAGES, unknown_rate=0.1), "two different images of some class"),
        (lambda c: c.predict(IMAGES, false_accept_rate=5), "false_accept_rate is 5"),
        (lambda c: c.predict(IMAGES, false_accept_rate=0.1, threshold=0), "only one"),
        (lambda c: c.predict(IMAGES, threshold=0), "'unknown' is a class"),
        (lambda c: c.verify(IMAGES, "b"), "'b' is claimed"),
        (lambda c: c.verify(IMAGES, ["a"]), "1 claims"),
    ],
)
def test_bad_questions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(cf.FilterClassifier().fit(IMAGES, ["a", "unknown"]))


def test_one_more_image_does_not_overturn_the_settings_for_one_each(rng):
    images, labels = portraits(rng, classes=12, views=2)
    alone = cf.FilterClassifier().fit(images[::2], labels[::2]).settings_
    more = cf.FilterClassifier().fit([*images[::2], images[1]], [*labels[::2], 0]).settings_
    assert more == alone | {"clusters": 2}


def test_noise_does_not_hide_that_one_class_is_the_negative_of_another(rng):
    square = np.pad(np.ones((16, 16)), 8)
    images = [0.5 + sign * square + rng.normal(0, 0.01, square.shape) for sign in [-0.3, 0.3] * 9]
    assert cf.FilterClassifier().fit(images[:2], [0, 1]).score(images, [0, 1] * 9) == 1
