import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from skimage import data
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds
from jobs import portraits
from processes import extra_megabytes

FACES = data.lfw_subset()[:60]


@pytest.fixture(scope="module")
def people():
    return cf.Eigenfaces(40).fit(*portraits(np.random.default_rng(1), classes=30, views=8))


@given(
    seeds,
    st.sampled_from([(9, 8), (2, 5), (6, 5, 3), (50, 47)]),
    st.sampled_from([1, 4, 0.7, None]),
    st.booleans(),
    st.booleans(),
    st.one_of(st.just("u1"), dtypes.filter(lambda dtype: dtype != "?")),
    layouts,
)
def test_it_equals_the_reference(seed, shape, amount, normalize, color, dtype, layout):
    rng = np.random.default_rng(seed)
    images = [random_image(rng, shape, dtype, layout) for _ in range(24)]
    train, more, tests, labels = images[:16], images[16:19], images[19:], np.arange(16) % 3
    ours, theirs = (
        module.Eigenfaces(amount, normalize=normalize, color=color)
        .fit(train, labels)
        .enroll(more, [7, 7, 1])
        for module in (cf, cf.reference)
    )
    for name in ("mean_", "components_", "explained_variance_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-8)
    for name in ("transform", "decision_function", "predict"):
        assert_allclose(getattr(ours, name)(tests), getattr(theirs, name)(tests), atol=1e-7)
    distances = (model.face_space_distance(tests) ** 2 for model in (ours, theirs))
    assert_allclose(*distances, atol=1e-6)
    weights = rng.normal(size=(2, ours.n_components_))
    assert_allclose(ours.inverse_transform(weights), theirs.inverse_transform(weights), atol=1e-8)


@pytest.mark.parametrize(("count", "side", "amount"), [(60, 25, 20), (60, 5, 0.9), (1100, 34, 6)])
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_it_equals_scikit_learns_pca(rng, count, side, amount, dtype):
    images = np.resize(np.pad(FACES, [(0, 0), (0, 9), (0, 9)]), (count, 34, 34))[:, :side, :side]
    images = (200 * images + 50 * rng.random(images.shape)).astype(dtype)
    ours = cf.Eigenfaces(amount, normalize=False).fit(images)
    peer = PCA(amount, svd_solver="full").fit(images.reshape(count, -1))
    assert_allclose(ours.components_.reshape(-1, side**2), peer.components_, atol=1e-10)
    assert_allclose(ours.explained_variance_, peer.explained_variance_, rtol=1e-11)
    assert_allclose(ours.explained_variance_ratio_, peer.explained_variance_ratio_, rtol=1e-11)


def test_images_that_only_look_like_a_stack_are_each_read_their_own_way(rng):
    stack = rng.integers(0, 2**16, (9, 6, 6), np.uint16)
    model = cf.Eigenfaces(4, normalize=False).fit(stack)
    for odd in (stack[4].T, stack[4].view(np.int16), stack[4].view(">u2"), stack[7]):
        images = [*stack[:4], odd, *stack[5:]]
        expected = np.tensordot(np.array(images) - model.mean_, model.components_, [(1, 2)] * 2)
        assert_allclose(model.transform(images), expected, atol=1e-8)


def test_bytes_lose_nothing_in_single_precision(rng):
    images = np.where(rng.random((5, 90, 90)) < 0.01, rng.integers(256, size=(5, 90, 90)), 0)
    for normalize in (False, True):
        models = (cf.Eigenfaces(normalize=normalize).fit(images.astype(t)) for t in ("u1", "f8"))
        assert_allclose(*(model.explained_variance_ for model in models), rtol=1e-12)


@pytest.mark.parametrize("normalize", [False, True])
def test_all_components_rebuild_the_training_images_on_any_offset(normalize):
    images = np.r_[FACES[:20], FACES[:5]] + 1e6
    model = cf.Eigenfaces(None, normalize=normalize).fit(images)
    assert model.n_components_ == 19
    assert_allclose(model.reconstruct(images), images, rtol=0, atol=1e-8)
    assert model.face_space_distance(images).max() < 1e-6


def test_brightness_and_contrast_do_not_matter(rng, people):
    images, labels = portraits(rng, classes=30, views=1)
    assert people.score(images, labels) == 1
    assert_allclose(people.transform(images / 900 + 7), people.transform(images), atol=1e-7)
    assert_allclose(people.reconstruct(images / 9 + 7), people.reconstruct(images) / 9 + 7)


def test_unknown_is_answered_near_the_rates_asked_for(rng, people):
    known, strangers = portraits(rng, 30, 10)[0], portraits(rng, 70, 3, first=30)[0]
    assert 0.04 < np.mean(people.predict(known, unknown_rate=0.1) == -1) < 0.16
    assert np.mean(people.predict(strangers, unknown_rate=0.1) == -1) > 0.95
    # With 30 people to calibrate on and 70 strangers, this rate has a deviation of 0.09.
    assert 0.02 < np.mean(people.classify(strangers, false_accept_rate=0.2).known) < 0.38
    assert people.validation_accuracy() > 0.97


def test_what_is_no_face_is_far_from_face_space_and_unknown(rng, people):
    faces, others = portraits(rng, 10, 1, first=50)[0], rng.random((10, 50, 50))
    assert people.face_space_distance(faces).max() < people.face_space_distance(others).min()
    assert not people.classify([*others, np.ones((50, 50))], unknown_rate=0.01).known.any()


def test_a_new_person_is_enrolled_without_refitting(rng, people):
    model = pickle.loads(pickle.dumps(people))
    images = portraits(rng, 1, 6, first=70)[0]
    with pytest.raises(ValueError, match="all strings or all integers"):
        model.enroll(images[:3], "new")
    found = model.enroll(images[:3], 99).classify(images)
    assert_array_equal(found.labels, 99)
    assert_array_equal(found.nearest[:3], [240, 241, 242])
    assert_allclose(found.distances[:3], 0, atol=1e-9)
    assert_array_equal(model.components_, people.components_)
    assert (len(model.enrolled_), len(people.enrolled_)) == (243, 240)


def test_a_space_from_unlabelled_faces_is_calibrated_by_those_enrolled(rng):
    model = cf.Eigenfaces().fit(portraits(rng, 60, 2, first=30)[0])
    images, labels = portraits(rng, 20, 10)
    with pytest.raises(ValueError, match="nobody is enrolled"):
        model.predict(images)
    model.enroll(images, labels.astype(str))
    answers = model.predict(portraits(rng, 20, 10)[0], unknown_rate=0.2)
    assert 0.1 < np.mean(answers == "unknown") < 0.3


def test_training_images_that_are_enrolled_later_set_no_rates(rng):
    images, labels = portraits(rng, 6, 3)
    model = cf.Eigenfaces()
    assert model.fit_transform(iter(images)).shape == (18, 17)
    assert model.enroll(images, labels).score(images, labels) == 1
    with pytest.raises(ValueError, match="give their labels to fit"):
        model.threshold(false_accept_rate=0.05)


def test_one_image_is_an_error_and_never_a_perfect_match():
    with pytest.raises(ValueError, match="at least 2"):
        cf.Eigenfaces().fit(FACES[:1], ["a"])
    for copies in ([FACES[0]] * 3, [FACES[0], 3 * FACES[0] + 1], [np.eye(2)] * 9):
        with pytest.raises(ValueError, match="all the same"):
            cf.Eigenfaces().fit(copies)
    model = cf.Eigenfaces().fit(FACES[:2], ["a", "a"])
    assert model.classify(FACES[2:]).scores.max() < model.classify(FACES[:2]).scores.min()


def test_memory_grows_with_the_pixels_and_not_with_their_square():
    setup = "images = rng.integers(0, 256, (20, 1000, 1000), np.uint8); "
    setup += "cf.Eigenfaces().fit(images[:, :9, :9])"
    assert extra_megabytes(setup, "cf.Eigenfaces(5).fit(images, range(20))") < 90


def test_a_saved_model_is_whole(rng, tmp_path):
    images = list(rng.random((12, 7, 6, 3)))
    model = cf.Eigenfaces(0.8, normalize=False, color=True).fit(images[:9], np.arange(9) % 3)
    model.enroll(images[9:10], 5).save(tmp_path / "first")
    loaded = cf.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert repr(loaded) == repr(model)
    answers = (vars(m.classify(images, unknown_rate=0.3)) for m in (loaded, model))
    np.testing.assert_equal(*answers)


def test_threads_share_a_model_that_is_not_calibrated_yet(rng):
    model = cf.Eigenfaces().fit(*portraits(rng, 20, 5))
    calls = [lambda: model.threshold(unknown_rate=0.1), lambda: pickle.dumps(model)] * 3
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda call: call(), calls))) == 2


def test_it_is_a_scikit_learn_estimator(rng, people):
    images, labels = portraits(rng, 6, 6)
    with pytest.raises(NotFittedError):
        clone(people).transform(images)
    for model in (clone(people), make_pipeline(cf.Eigenfaces(10), SVC())):
        assert cross_val_score(model, images, labels, cv=3).mean() > 0.95
    assert people.transform([]).shape == (0, 40)
    assert len(people.classify([])) == len(people.reconstruct([])) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit([FACES[0], FACES[1, 1:]]), "image 1 is 24 x 25 but must be 25 x 25"),
        (lambda m: m.fit([FACES[0], FACES[1] * np.nan]), "image 1 holds NaN"),
        (lambda m: m.fit([FACES[0], 0 * FACES[1] + 0.1]), "image 1 is flat"),
        (lambda m: m.fit(FACES[:3], ["a"]), "1 labels"),
        (lambda m: m.fit(FACES[:3], []), "labels is empty"),
        (lambda m: m.fit(FACES[0]), "one image"),
        (lambda m: cf.Eigenfaces(0).fit(FACES), "n_components is 0"),
        (lambda m: cf.Eigenfaces(1.0).fit(FACES), "n_components is 1.0"),
        (lambda m: m.predict([np.eye(9)]), "image 0 is 9 x 9"),
        (lambda m: m.enroll(FACES[:2], ["c"]), "1 labels"),
        (lambda m: m.inverse_transform(np.ones((1, 9))), "weights has 9 columns"),
        (lambda m: m.predict(FACES, unknown_rate=0.1), "needs a model with two different images"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_whole(call, message):
    model = cf.Eigenfaces().fit(FACES[:3], list("abc"))
    with pytest.raises(ValueError, match=message):
        call(model)
    assert model.predict(FACES[:3]).tolist() == model.enrolled_.tolist() == list("abc")


@pytest.mark.parametrize("count", [1, 2, 33, 300])
def test_a_large_gallery_is_searched_whole(rng, count):
    images = rng.normal(size=(9000, 3, 5))
    labels = np.r_[np.arange(4000) // 400, rng.integers(0, 12, 5000)]
    model = cf.Eigenfaces(6, normalize=False).fit(images, labels)
    shown = rng.normal(size=(2 * count, 3, 5))[::-2]
    squares = distance.cdist(model.transform(shown), model.transform(images), "sqeuclidean")
    found = model.classify(shown)
    assert_array_equal(found.nearest, squares.argmin(axis=1))
    by_class = np.transpose([squares[:, labels == label].min(axis=1) for label in range(12)])
    total = model.explained_variance_[0] / model.explained_variance_ratio_[0]
    rest = found.face_space_distances[:, None] ** 2 / 10
    assert_allclose(found.class_scores, 1 - (by_class + rest) / (2 * total), atol=1e-12)
    assert_array_equal(model.classify(list(shown)).class_scores, found.class_scores)
