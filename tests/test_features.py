import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import corrfilt as cf
from helpers import random_image, seeds, texture

# The square root turns a rounding of 1e-6 in an empty channel into 1e-3.
TOLERANCE = 2e-3


@given(
    seeds,
    st.sampled_from([1, 2, 3, 4, 6, 8, 9, 20]),
    st.sampled_from([None, -1]),
    st.sampled_from(["u1", "f4", "f8"]),
)
def test_features_equal_the_reference(seed, cell, axis, dtype):
    rng = np.random.default_rng(seed)
    image = random_image(rng, (*rng.integers(1, 140, 2), 3), dtype)
    expected = cf.reference.gradient_features(image, cell, channel_axis=axis)
    assert_allclose(cf.gradient_features(image, cell, channel_axis=axis), expected, atol=TOLERANCE)


@pytest.mark.parametrize("channel", range(6))
def test_a_ramp_fills_the_channel_of_its_direction(channel):
    y, x = np.indices((64, 64))
    angle = np.radians(30 * channel)
    features = cf.gradient_features(y * np.cos(angle) - x * np.sin(angle))
    assert_allclose(features[8, 8], np.eye(6)[channel], atol=TOLERANCE)


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-200, 0), (1, 1e9), (1e200, -1e203)])
def test_gain_offset_and_polarity_change_nothing(rng, gain, offset):
    image = texture(rng, (60, 70))
    assert_allclose(
        cf.gradient_features(gain * image + offset), cf.gradient_features(image), atol=TOLERANCE
    )


def test_a_flat_image_has_no_features():
    assert_array_equal(
        cf.gradient_features(np.full((40, 40, 3), [9, 70, 200.1]), channel_axis=-1), 0
    )


@pytest.mark.parametrize("cell", [1, 2, 3, 4, 8])
def test_a_pixel_matters_only_within_the_halo(rng, cell):
    image = texture(rng, (20 * cell, 20 * cell)).astype("f4")
    clean = cf.gradient_features(image, cell)
    image[10 * cell, 11 * cell - 1] = np.nan
    features = cf.gradient_features(image, cell)
    assert np.isnan(features[10, 10]).all()
    features[6:15, 6:15] = clean[6:15, 6:15]
    assert_array_equal(features, clean)


@pytest.mark.parametrize("cell", [0, -4, 5, 10**9])
def test_other_cells_are_refused(cell):
    with pytest.raises(ValueError, match=f"cell is {cell}"):
        cf.gradient_features(np.eye(9), cell)
