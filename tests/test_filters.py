import numpy as np
import pyfftw.interfaces.numpy_fft as fftw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds

both = pytest.mark.parametrize(
    "filters", [cf.filters, cf.reference.filters], ids=["native", "reference"]
)


def responses(kernel, images):
    return (kernel * np.asarray(images, "f8")).sum(axis=(1, 2))


@given(
    seeds,
    dtypes,
    layouts,
    st.integers(1, 6),
    st.sampled_from([0, 0.1, 1]),
    st.booleans(),
    st.booleans(),
)
def test_designs_equal_the_reference(seed, dtype, layout, count, alpha, padded, coloured):
    rng = np.random.default_rng(seed)
    size = rng.integers(5, 30, 2)
    images = [random_image(rng, size, dtype, layout) for _ in range(count)]
    shape = tuple(size + padded * rng.integers(0, 20, 2))
    arguments = images, rng.uniform(-1, 1, count), shape
    options = {"alpha": alpha, "noise_spectrum": rng.uniform(0.1, 9, shape) if coloured else None}
    native, expected = (
        cf.filters.otsdf(*arguments, **options),
        cf.reference.filters.otsdf(*arguments, **options),
    )
    assert_allclose(native.kernel, expected.kernel, atol=1e-9 * abs(expected.kernel).max())
    assert_allclose(native.energies(images), expected.energies(images), rtol=1e-8)
    assert_allclose(
        native.spectrum, fftw.fft2(native.kernel), atol=1e-12 * abs(native.spectrum).max()
    )


@both
@pytest.mark.parametrize("design", ["mace", "otsdf"])
def test_each_image_gets_its_peak_value(rng, filters, design):
    images, peaks = rng.random((40, 17, 20)), rng.uniform(-1, 1, 40)
    assert_allclose(
        responses(getattr(filters, design)(images, peaks).kernel, images), peaks, atol=1e-9
    )


@both
def test_no_other_filter_with_those_peaks_has_less_energy(rng, filters):
    images = rng.random((4, 6, 7))
    best = filters.mace(images)
    free = linalg.null_space(images.reshape(4, -1))
    for _ in range(20):
        step = 0.01 * (free @ rng.standard_normal(free.shape[1])).reshape(6, 7)
        assert (
            filters.Filter(best.kernel + step).energies(images).mean()
            > best.energies(images).mean()
        )


@both
def test_one_image_gives_a_delta(rng, filters):
    image = rng.random((16, 15))
    plane = np.fft.ifft2(np.fft.fft2(image) * filters.mace([image]).spectrum.conj()).real
    assert_allclose(plane, np.pad([[1]], [(0, 15), (0, 14)]), atol=1e-10)


@both
def test_white_noise_alone_gives_the_shortest_kernel(rng, filters):
    images = rng.random((5, 8, 8))
    shortest = np.linalg.pinv(images.reshape(5, -1)).sum(axis=1).reshape(8, 8)
    assert_allclose(filters.otsdf(images, alpha=1).kernel, shortest, atol=1e-12)


@both
@pytest.mark.parametrize(
    ("size", "shape"), [((12, 13), None), ((12, 13), (25, 26)), ((13, 12), (26, 25))]
)
def test_an_object_peaks_at_its_centre_pixel(rng, filters, size, shape):
    images = rng.standard_normal((3, *size))
    plane = filters.mace(images, [1, 2, 3], shape).correlate(
        np.pad(images[1], [(30, 20), (40, 25)])
    )
    assert plane[30 + size[0] // 2, 40 + size[1] // 2] == pytest.approx(2, abs=1e-9)


@both
def test_frequencies_without_power_get_no_gain(rng, filters):
    images = rng.random((5, 12, 12))
    images -= images.mean(axis=(1, 2), keepdims=True)
    designed = filters.mace(images)
    assert abs(designed.spectrum[0, 0]) < 1e-12
    assert_allclose(responses(designed.kernel, images), 1, atol=1e-9)


def test_images_of_very_different_brightness_keep_their_peaks(rng):
    images = rng.random((3, 12, 12)) * np.array([1, 1e-9, 1e6])[:, None, None]
    assert_allclose(
        responses(cf.filters.mace(images, [1, 1e-9, 1e6]).kernel, images), [1, 1e-9, 1e6], rtol=1e-9
    )


@pytest.mark.parametrize("part", [np.s_[:], np.s_[::2], np.s_[::-1], np.s_[:, :5], np.s_[..., :6]])
def test_a_stack_that_is_read_in_place_gives_the_shortest_kernel(rng, part):
    images = rng.normal(size=(8, 7, 9))[part]
    expected = linalg.pinv(images.reshape(len(images), -1)).sum(axis=1)
    assert_allclose(cf.filters.sdf(images).kernel.ravel(), expected, atol=1e-13)
    images[2, 3, 4] = np.nan
    with pytest.raises(ValueError, match="image 2 holds NaN"):
        cf.filters.sdf(images)


def test_duplicates_are_harmless_if_their_peaks_agree(rng):
    images = rng.random((3, 10, 10))[[0, 1, 2, 1]]
    assert_allclose(
        responses(cf.filters.mace(images, [1, 2, 3, 2]).kernel, images), [1, 2, 3, 2], atol=1e-9
    )
    with pytest.raises(ValueError, match="images 1 and 3"):
        cf.filters.mace(images, [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        ([], {}, "images is empty"),
        ([np.eye(4), np.eye(5)], {}, "image 1 is 5 x 5 but must be 4 x 4"),
        ([np.eye(4), np.full((4, 4), np.nan)], {}, "image 1 holds NaN"),
        ([np.eye(4), np.zeros((4, 4))], {}, "image 1 is all zero"),
        (np.eye(4), {}, "one image"),
        (np.ones((9, 9, 3)), {}, "one colour image"),
        (np.random.default_rng(0).random((9, 2, 2)), {}, "only 4 pixels"),
        ([np.eye(4)], {"peaks": [1, 2]}, "peaks holds 2 values"),
        ([np.eye(4)], {"peaks": np.nan}, "peaks holds NaN"),
        ([np.eye(4)], {"shape": (3, 9)}, "at least the images' 4 x 4"),
        ([np.eye(4)], {"shape": (10**6, 10**6)}, "at most"),
        ([np.eye(4)], {"alpha": 2}, "alpha is 2"),
        ([np.eye(4)], {"noise_spectrum": np.ones((3, 3))}, "noise_spectrum is 3 x 3"),
        ([np.eye(4)], {"noise_spectrum": -np.ones((4, 4))}, "negative"),
    ],
)
def test_bad_arguments_are_named(images, options, message):
    with pytest.raises(ValueError, match=message):
        cf.filters.otsdf(images, **options)


@pytest.mark.parametrize("name", ["sdf", "mace"])
def test_dependent_images_anywhere_among_many_keep_their_peaks(rng, name):
    sources, wanted = rng.normal(size=(70, 13, 11)), rng.normal(size=70)
    mixtures = np.vstack([np.eye(70), np.eye(70)[:9], rng.normal(size=(40, 70))])
    mixtures = rng.permutation(mixtures)
    images, peaks = np.tensordot(mixtures, sources, 1), mixtures @ wanted
    kernel = getattr(cf.filters, name)(images, peaks).kernel
    assert_allclose(responses(kernel, images), peaks, atol=1e-9)
    peaks[100] += 1
    with pytest.raises(ValueError, match="peak value"):
        getattr(cf.filters, name)(images, peaks)
