import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds, texture, working_type
from processes import extra_megabytes

# Ordinary windows are good to a few roundings. One far quieter than its tile may be off by the
# 1e-3 at which the core turns to direct sums.
TOLERANCE = {np.float32: 2e-5, np.float64: 1e-10}
QUIET_TOLERANCE = 1e-3


def disc(side):
    return np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) <= side / 2


def best(plane):
    return np.unravel_index(np.nanargmax(plane), plane.shape)


@given(
    seeds,
    dtypes,
    layouts,
    st.booleans(),
    st.tuples(st.integers(3, 24), st.integers(3, 24)),
    st.tuples(st.integers(0, 100), st.integers(0, 100)),
)
def test_any_type_layout_and_shape_equals_the_reference(seed, dtype, layout, masked, window, extra):
    rng = np.random.default_rng(seed)
    image = random_image(rng, np.add(window, extra), dtype, layout)
    template = random_image(rng, window, "f8", layout)
    mask = rng.random(window) * (rng.random(window) < 0.8) if masked else None
    assume(mask is None or np.count_nonzero(mask) > 3)
    result = cf.match_template(image, template, mask)
    assert result.dtype == working_type(dtype)
    assert_allclose(
        result,
        cf.reference.match_template(image, template, mask),
        atol=TOLERANCE[result.dtype.type],
    )


def test_the_reference_is_the_correlation_coefficient(rng):
    image, template, mask = rng.random((12, 13)), rng.random((5, 5)), disc(5)
    result = cf.reference.match_template(image, template, mask)
    for y, x in np.ndindex(result.shape):
        expected = np.corrcoef(image[y : y + 5, x : x + 5][mask], template[mask])[0, 1]
        assert result[y, x] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("window", [(5, 5), (33, 47), (150, 200)])
def test_many_tiles_agree_with_opencv(rng, window):
    image = rng.integers(0, 256, (701, 1013, 3), np.uint8)
    template = image[90 : 90 + window[0], 500 : 500 + window[1]]
    expected = cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)
    assert_allclose(cf.match_template(image, template, channel_axis=-1), expected, atol=1e-4)


def test_a_mask_with_channels_over_many_blocks(rng):
    image, template = rng.random((2, 280, 560)), rng.random((2, 7, 7))
    expected = cf.reference.match_template(image, template, disc(7), channel_axis=0)
    assert_allclose(
        cf.match_template(image, template, disc(7), channel_axis=0), expected, atol=1e-10
    )


@pytest.mark.parametrize("mask", [None, disc(8)])
def test_a_flat_template_is_an_error(rng, mask):
    template = np.full((8, 8), 64.1)
    template[0, 0] += mask is not None
    with pytest.raises(ValueError, match="template is flat"):
        cf.match_template(rng.random((20, 20)), template, mask)


@pytest.mark.parametrize("level", [200, 0])
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize(("side", "masked"), [(9, True), (9, False), (20, False)])
def test_flat_windows_score_zero(rng, level, dtype, side, masked):
    image = rng.uniform(0, 255, (64, 64)).astype(dtype)
    image[:, 32:] = level
    result = cf.match_template(
        image, image[10 : 10 + side, 10 : 10 + side], disc(side) if masked else None
    )
    assert (abs(result) <= 1).all()
    assert_array_equal(result[:, 32:], 0)
    assert result[10, 10] == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("side", [5, 16])
@pytest.mark.parametrize("masked", [False, True])
def test_an_offset_changes_nothing(rng, side, masked):
    detail = rng.integers(0, 8, (128, 128)).astype("f4")
    window, mask = np.s_[40 : 40 + side, 70 : 70 + side], disc(side) if masked else None
    result = cf.match_template(detail + 30000, (detail + 30000)[window], mask)
    assert result[40, 70] == pytest.approx(1, abs=1e-5)
    assert_allclose(result, cf.match_template(detail, detail[window], mask), atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "gain"), [("f4", 1e-30), ("f4", 1e25), ("f8", 1e-250), ("f8", 1e250)]
)
@pytest.mark.parametrize("mask", [None, disc(16)])
def test_a_gain_changes_nothing(rng, dtype, gain, mask):
    image = rng.random((70, 80))
    scaled = (image * gain).astype(dtype)
    expected = cf.match_template(image, image[:16, :16], mask)
    assert_allclose(cf.match_template(scaled, scaled[:16, :16], mask), expected, atol=2e-5)


@pytest.mark.parametrize("outlier", [1e3, -9999, 1e6, 1e12, 1e29])
@pytest.mark.parametrize("spot", [np.s_[50, 60], np.s_[:, 30:]])
@pytest.mark.parametrize("mask", [None, disc(16)])
def test_huge_values_do_not_spoil_other_windows(rng, outlier, spot, mask):
    image = texture(rng, (90, 100)).astype("f4") / 3000
    image[70:, :25] = 0
    image[spot] = outlier
    expected = cf.reference.match_template(image, image[5:21, 7:23], mask)
    assert_allclose(
        cf.match_template(image, image[5:21, 7:23], mask), expected, atol=QUIET_TOLERANCE
    )


@pytest.mark.parametrize("mask", [None, disc(48)])
def test_hot_pixels_of_many_sizes_do_not_spoil_large_windows(rng, mask):
    quiet = rng.integers(0, 8, (300, 400)).astype("f4") + 30000
    image = quiet.copy()
    image[[10, 20, 290], [10, 390, 200]] = [0, 1e9, 1e20]
    result, expected = (cf.match_template(a, quiet[:48, :48], mask) for a in (image, quiet))
    assert_allclose(result[21:243], expected[21:243], atol=QUIET_TOLERANCE)


def test_one_changed_pixel_in_a_large_flat_window_counts(rng):
    image = np.full((200, 330), 255, np.uint8)
    image[:, :170] = 0
    image[100, 280] = 254
    template = texture(rng, (96, 96), 6)
    expected = cf.match_template(image[:, 170:].astype("f8"), template)
    assert_allclose(cf.match_template(image, template)[:, 170:], expected, atol=QUIET_TOLERANCE)


@pytest.mark.parametrize("marker", [np.nan, -np.inf])
def test_no_data_reaches_only_its_own_windows(rng, marker):
    image = rng.random((64, 64))
    image[60, 60] = marker
    assert np.isnan(cf.match_template(image, image[:8, :8])).sum() == 16
    for side, mask in [(8, None), (8, disc(8)), (20, None)]:
        expected = cf.reference.match_template(image, image[:side, :side], mask)
        assert_allclose(cf.match_template(image, image[:side, :side], mask), expected, atol=1e-10)


def test_a_mask_hides_no_data_in_the_template(rng):
    image = rng.random((30, 30))
    template = np.where(disc(9), image[4:13, 6:15], np.nan)
    assert best(cf.match_template(image, template, disc(9))) == (4, 6)


def test_a_long_strip(rng):
    strip = rng.integers(0, 256, (16, 40000), np.uint8)
    assert best(cf.match_template(strip, strip[:, 35000:35016])) == (0, 35000)


def test_a_large_template_needs_a_few_images_of_memory():
    used = extra_megabytes(
        "image = rng.random((1080, 2400), 'f4')",
        "assert cf.match_template(image, image[9:529, 7:777])[9, 7] > 0.9999",
    )
    assert used < 6 * (1080 * 2400 * 4 / 2**20)


@pytest.mark.parametrize(
    ("template", "mask", "message"),
    [
        (np.eye(16), None, "template is 16 x 16 but image is 8 x 8"),
        (np.eye(0), None, "template is empty"),
        (np.eye(3) * np.nan, None, "template holds NaN"),
        (np.ones((2, 5, 5)), None, "must be one image"),
        (np.eye(3), np.ones((2, 2)), "mask is 2 x 2"),
        (np.eye(3), np.zeros((3, 3)), "mask is all zero"),
        (np.eye(3), -np.ones((3, 3)), "negative"),
    ],
)
def test_bad_arguments_are_named(template, mask, message):
    with pytest.raises(ValueError, match=message):
        cf.match_template(np.eye(8), template, mask)
