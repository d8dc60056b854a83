"""The designs that followed MACE, with channels and without aliasing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal
from skimage import data
from sklearn.svm import SVC

import corrfilt as cf
from helpers import seeds

CONSTRAINED = ["mace", "mvsdf", "otsdf", "minace"]
UNCONSTRAINED = ["umace", "mach", "asef", "mosse"]
WEIGHTED = ["mace", "otsdf", *UNCONSTRAINED]
NOISY = ["mvsdf", "otsdf", "minace", "mach", "mmcf"]


def responses(designed, images):
    return (designed.kernel * images).reshape(len(images), -1).sum(axis=1) + designed.bias


def assert_same(first, second, tolerance=1e-9):
    assert_allclose(first, second, rtol=0, atol=tolerance * abs(second).max())


@pytest.mark.parametrize("name", [*CONSTRAINED, *UNCONSTRAINED, "mmcf"])
@settings(max_examples=25)
@given(seeds, st.sampled_from([None, 0, -1]), st.booleans(), st.booleans())
def test_each_design_equals_the_reference(name, seed, axis, zero_aliasing, tuned):
    rng = np.random.default_rng(seed)
    size, count = rng.integers(5, 9, 2), rng.integers(4, 8)

    def planes(shape):
        return rng.random(shape) if axis is None else np.moveaxis(rng.random((2, *shape)), 0, axis)

    images = [planes(size) for _ in range(count)]
    shape = tuple(size + (-1 if zero_aliasing else 3) * rng.integers(0, 3, 2))
    options = {"shape": shape, "channel_axis": axis, "zero_aliasing": zero_aliasing}
    if name in CONSTRAINED:
        options["peaks"] = rng.uniform(-1, 1, count)
    if name == "mmcf":
        options |= {"is_target": np.arange(count) % 2, "cost": 0.5 if tuned else 10}
    if tuned and name in WEIGHTED:
        options["weights"] = rng.uniform(0.5, 2, count)
    if tuned and name in NOISY:
        options["noise_spectrum"] = 0.1 + planes(2 * size if zero_aliasing else shape)
    native, expected = (getattr(m.filters, name)(images, **options) for m in (cf, cf.reference))
    # The reference finds a margin with a general optimiser, and the core stops descending at 1e-11.
    tolerance = 1e-5 if name == "mmcf" else 1e-8
    assert_same(native.kernel, expected.kernel, tolerance)
    assert_same(native.spectrum, expected.spectrum, 10 * tolerance)
    assert native.bias == pytest.approx(expected.bias, abs=tolerance)
    expected = cf.reference.filters.Filter(native.kernel, axis, native.bias)
    assert_same(native.correlate(images[0]), expected.correlate(images[0]))
    assert_same(*(f.energies(images, circular=False) for f in (native, expected)))
    if not zero_aliasing:
        assert_same(native.plane(images[0]), expected.plane(images[0]))
        assert_same(native.energies(images), expected.energies(images))


@pytest.mark.parametrize("name", CONSTRAINED)
@pytest.mark.parametrize("zero_aliasing", [False, True])
def test_constraints_hold_on_colour_photographs(rng, name, zero_aliasing):
    images = np.array([data.astronaut()[y : y + 24, 200:221] for y in range(60, 300, 20)])
    peaks = rng.uniform(-1, 1, len(images))
    design = getattr(cf.filters, name)
    designed = design(images, peaks, channel_axis=-1, zero_aliasing=zero_aliasing)
    assert_allclose(responses(designed, images), peaks, atol=1e-9)


@pytest.mark.parametrize("name", [*CONSTRAINED, *UNCONSTRAINED])
def test_the_images_gain_only_scales_the_kernel(rng, name):
    images, design = rng.random((5, 9, 8)), getattr(cf.filters, name)
    assert_same(1e6 * design(1e6 * images).kernel, design(images).kernel)


def test_equal_channels_share_the_filter_and_an_empty_one_gets_none(rng):
    grey = rng.random((4, 8, 9))
    kernel = cf.filters.mace(np.stack([grey, 0 * grey, grey], -1), channel_axis=-1).kernel
    assert_same(kernel, cf.filters.mace(grey).kernel[..., None] * [0.5, 0, 0.5], 1e-6)


def test_zero_aliasing_equals_a_dense_solve(rng):
    images = rng.random((3, 8, 8))
    units = np.eye(64).reshape(64, 8, 8)
    planes = np.array([[signal.correlate2d(x, u).ravel() for x in images] for u in units])
    energy = planes.reshape(64, -1) @ planes.reshape(64, -1).T
    solved = np.linalg.solve(energy, images.reshape(3, -1).T)
    kernel = solved @ np.linalg.solve(images.reshape(3, -1) @ solved, np.ones(3))
    assert_same(cf.filters.mace(images, zero_aliasing=True).kernel.ravel(), kernel)


@pytest.mark.parametrize("centred", [False, True])
def test_zero_aliasing_has_the_least_energy_in_a_scan(rng, centred):
    faces = data.lfw_subset()[:6]
    faces = faces - centred * faces.mean(axis=(1, 2), keepdims=True)
    best = cf.filters.mace(faces, zero_aliasing=True)

    def energy(kernel):
        return sum((signal.correlate(face, kernel) ** 2).sum() for face in faces)

    assert energy(best.kernel) < energy(cf.filters.mace(faces).kernel)
    free = linalg.null_space(faces.reshape(6, -1))
    for step in 1e-5 * rng.standard_normal((5, free.shape[1])) @ free.T:
        for sign in (-1, 1):
            assert energy(best.kernel + sign * step.reshape(25, 25)) > energy(best.kernel)


def test_the_designs_meet_in_their_limits(rng):
    images, f = rng.random((5, 10, 11)), cf.filters
    assert_same(f.umace(images[:1]).kernel, f.mace(images[:1]).kernel)
    assert_same(f.minace(images[:1], noise_level=0).kernel, f.mace(images[:1]).kernel)
    assert_same(f.minace(images, noise_level=1e9).kernel, f.sdf(images).kernel)
    assert_same(f.mach(images, alpha=0, beta=1, gamma=0).kernel, f.umace(images).kernel)
    assert_same(f.mosse(images, sigma=0, regularization=0).kernel, f.umace(images).kernel)
    assert_same(f.asef(images[:1]).kernel, f.mosse(images[:1]).kernel)


def test_an_exact_filter_gives_the_gaussian_that_was_asked_for(rng):
    image = rng.random((21, 24))
    y, x = np.indices(image.shape) - np.array([10, 12])[:, None, None]
    plane = cf.filters.asef([image], sigma=1.5, regularization=0).plane(image)
    assert_same(plane, np.exp(-(x**2 + y**2) / (2 * 1.5**2)))


def test_mach_makes_the_planes_more_alike_than_umace():
    faces = data.lfw_subset()[:20]

    def unlikeness(designed):
        planes = np.array([designed.plane(face) for face in faces])
        return planes.var(axis=0).sum() / responses(designed, faces).mean() ** 2

    assert unlikeness(cf.filters.mach(faces, alpha=0, beta=0)) < unlikeness(cf.filters.umace(faces))


@pytest.mark.parametrize("cost", [0.3, 10])
def test_mmcf_is_a_support_vector_machine_on_whitened_images(cost):
    images, is_target = data.lfw_subset()[70:130], np.arange(60) < 30
    spectra = np.fft.fft2(images)
    power = (abs(spectra) ** 2).mean(axis=0)
    whitened = np.fft.ifft2(spectra / np.sqrt(0.9 * power + 0.1 * power.mean())).real
    gram = whitened.reshape(60, -1) @ whitened.reshape(60, -1).T
    machine = SVC(kernel="precomputed", C=cost, tol=1e-9).fit(gram, is_target)
    designed = cf.filters.mmcf(images, is_target, cost=cost)
    # LIBSVM keeps the Gram matrix in float32.
    assert_allclose(responses(designed, images), machine.decision_function(gram), atol=1e-5)
    assert designed.correlate(images[0])[12, 12] == pytest.approx(responses(designed, images)[0])


@pytest.mark.parametrize("name", [*CONSTRAINED, *UNCONSTRAINED])
def test_results_do_not_depend_on_the_threads(rng, threads, name):
    images, kernels = rng.random((40, 30, 31, 2)), []
    for count in (1, 3):
        threads(count)
        kernels.append(getattr(cf.filters, name)(images, channel_axis=-1).kernel)
    assert_array_equal(*kernels)


IMAGES = np.random.default_rng(0).random((3, 5, 5))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mace", {"weights": [1, 2]}, "weights holds 2 values"),
        ("mace", {"weights": [1, -1, 1]}, "negative"),
        ("mace", {"peaks": {"a": 1}}, "labels must give"),
        ("mace", {"peaks": {"a": 1}, "labels": "aab"}, "no value for the class 'b'"),
        ("mace", {"labels": "aab"}, "must be a dict"),
        ("mace", {"shape": 9}, "must be \\(rows, columns\\)"),
        ("mace", {"shape": (6, 5), "zero_aliasing": True}, "with zero_aliasing"),
        ("mace", {"channel_axis": -1}, "needs 3 axes"),
        ("mvsdf", {"covariance": np.eye(5)}, "must be 25 x 25"),
        ("mvsdf", {"covariance": np.ones((25, 25))}, "positive definite"),
        ("mvsdf", {"covariance": np.tri(25)}, "symmetric"),
        ("mvsdf", {"covariance": np.eye(25), "noise_spectrum": IMAGES[0]}, "only one"),
        ("otsdf", {"noise_spectrum": IMAGES[0], "zero_aliasing": True}, "must be 10 x 10"),
        ("minace", {"noise_level": -1}, "noise_level is -1"),
        ("mach", {"alpha": 0, "beta": 0, "gamma": 0}, "all 0"),
        ("asef", {"sigma": np.nan}, "sigma is nan"),
        ("mmcf", {"is_target": [1, 1, 1]}, "targets and others"),
        ("mmcf", {"is_target": [1, 0]}, "is_target holds 2 values"),
        ("mmcf", {"is_target": [1, 2, 0]}, "is_target holds 2 but"),
        ("mmcf", {"is_target": [1, 0, 0], "cost": 0}, "cost is 0"),
        ("reduce_scatter", {"power": 0}, "power is 0"),
    ],
)
def test_bad_arguments_are_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(cf.filters, name)(IMAGES, **options)


@pytest.mark.parametrize("name", CONSTRAINED)
@pytest.mark.parametrize("zero_aliasing", [False, True])
def test_every_constrained_design_names_duplicates_that_disagree(name, zero_aliasing):
    images, design = IMAGES[[0, 1, 2, 1]], getattr(cf.filters, name)
    designed = design(images, [1, 2, 3, 2], zero_aliasing=zero_aliasing)
    assert_allclose(responses(designed, images), [1, 2, 3, 2], atol=1e-9)
    with pytest.raises(ValueError, match="images 1 and 3"):
        design(images, [1, 2, 3, 4], zero_aliasing=zero_aliasing)


def test_images_that_are_nearly_alike_meet_their_peaks(rng):
    images = rng.random((6, 25, 25)) + 3e3
    kernel = cf.filters.sdf(images, np.arange(6)).kernel
    assert_allclose(np.einsum("nyx,yx->n", images, kernel), np.arange(6), atol=1e-9)


def test_labels_and_weights_must_be_as_many_as_the_images(rng):
    with pytest.raises(ValueError, match="1 labels for 3 images"):
        cf.filters.mace(rng.random((3, 8, 8)), {"a": 1}, labels=["a"])
    with pytest.raises(ValueError, match="weights is empty"):
        cf.filters.mace(rng.random((3, 8, 8)), weights=[])
