import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds

both = pytest.mark.parametrize("module", [cf, cf.reference], ids=["native", "reference"])


@both
def test_a_plateau_is_one_peak_at_its_centre(module):
    plane = np.zeros((12, 12))
    plane[5:7, 5:7] = 1
    assert_array_equal(module.find_peaks(plane).positions, [[5.5, 5.5]])


@both
def test_peaks_on_the_border_count(module):
    plane = np.zeros((32, 32))
    plane[[0, 3, 16], [0, 16, 16]] = [3, 2, 1]
    peaks = module.find_peaks(plane)
    assert_array_equal(peaks.positions, [[0, 0], [3, 16], [16, 16]])
    assert_array_equal(peaks.values, [3, 2, 1])


@both
def test_shelves_and_constant_planes_are_not_peaks(module):
    assert_array_equal(module.find_peaks([[0, 1, 1, 1, 2]]).positions, [[0, 4]])
    assert len(module.find_peaks(np.ones((5, 5)))) == 0
    assert len(module.find_peaks([[0.5]])) == 1


def test_a_plateau_across_strips_is_one_peak():
    plane = np.zeros((1000, 500), "f4")
    plane[10:990, 7] = 1
    assert_array_equal(cf.find_peaks(plane).positions, [[499.5, 7]])


@both
def test_the_top_of_a_paraboloid_is_exact(module):
    y, x = np.indices((9, 11))
    peaks = module.find_peaks(-((y - 4.3) ** 2) - 2 * (x - 6.8) ** 2, subpixel=True)
    assert_allclose(peaks.positions, [[4.3, 6.8]])


@given(
    seeds,
    st.sampled_from(["u1", "f4", "f8"]),
    st.sampled_from([2, 5, 200]),
    st.sampled_from([None, 1]),
    st.sampled_from([0, 2, 4.5]),
    st.sampled_from([None, 0, 3]),
    st.booleans(),
)
def test_find_peaks_equals_the_reference(seed, dtype, levels, threshold, distance, most, subpixel):
    rng = np.random.default_rng(seed)
    plane = rng.integers(0, levels, rng.integers(1, 24, 2)).astype(dtype)
    if plane.dtype.kind == "f":
        plane[rng.random(plane.shape) < 0.1] = np.nan
    options = {"min_distance": distance, "max_peaks": most, "subpixel": subpixel}
    peaks = cf.find_peaks(plane, threshold, **options)
    expected = cf.reference.find_peaks(plane, threshold, **options)
    assert_array_equal(peaks.values, expected.values)
    assert_allclose(peaks.positions, expected.positions, atol=1e-12)


@both
def test_sharpness_of_a_known_plane(module):
    plane = np.where(np.indices((1, 7)).sum(axis=0) % 2, 1.0, 3.0)
    plane[0, 3] = 10
    assert module.psr(plane, peak_radius=1) == pytest.approx((10 - 2) / 1)
    assert module.pce(plane) == pytest.approx(100 / (100 + 4 * 9 + 2))
    assert module.psr(np.ones((9, 9))) == 0
    assert module.psr(np.pad([[1.0]], 5)) == np.inf
    assert module.pce(np.zeros((3, 3))) == 0


@given(seeds, dtypes, layouts, st.sampled_from([None, 3, 10]))
def test_sharpness_equals_the_reference(seed, dtype, layout, radius):
    rng = np.random.default_rng(seed)
    plane = random_image(rng, rng.integers(8, 50, 2), dtype, layout)
    assert cf.psr(plane, sidelobe_radius=radius) == pytest.approx(
        cf.reference.psr(plane, sidelobe_radius=radius), rel=1e-12
    )
    assert cf.pce(plane) == pytest.approx(cf.reference.pce(plane), rel=1e-12)


def test_sharpness_ignores_nan_gain_and_for_psr_offset(rng):
    plane = rng.integers(0, 1000, (30, 30)).astype("f8")
    plane[::7, ::5] = np.nan
    assert cf.psr((plane + 1e9) * 2.0**600) == pytest.approx(cf.reference.psr(plane), rel=1e-12)
    assert cf.pce(plane * 1e-200) == pytest.approx(cf.reference.pce(plane), rel=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cf.find_peaks(np.ones((0, 3))), "plane is empty"),
        (lambda: cf.find_peaks(np.ones((3, 3, 3))), "3 bands"),
        (lambda: cf.find_peaks(np.eye(3), np.nan), "threshold is NaN"),
        (lambda: cf.find_peaks(np.eye(3), min_distance=-1), "min_distance is -1"),
        (lambda: cf.psr(np.eye(3)), "0 sidelobe values"),
        (lambda: cf.psr(np.eye(9), sidelobe_radius=2), "must exceed peak_radius"),
        (lambda: cf.pce(np.full((3, 3), np.nan)), "all NaN"),
        (lambda: cf.pce([[np.inf]]), "infinity"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
