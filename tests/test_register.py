import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import LAYOUTS, layouts, seeds, texture

both = pytest.mark.parametrize("module", [cf, cf.reference], ids=["native", "reference"])


def shifted(image, shift):
    return np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(image), shift)).real


def crops(scene, shape, shift):
    rows, columns = (
        slice((n - m) // 2, (n + m) // 2) for n, m in zip(scene.shape, shape, strict=True)
    )
    return scene[rows, columns], shifted(scene, shift)[rows, columns]


@both
@pytest.mark.parametrize("shape", [(45, 45), (44, 45), (64, 64), (3, 3), (1, 50), (401, 390)])
def test_an_image_is_not_shifted_from_itself(rng, module, shape):
    image = rng.random(shape)
    found = module.register(image, image)
    # One row says nothing of a shift down, and the reference's optimiser wanders there.
    assert_allclose(found.shift[module is not cf and shape[0] == 1 :], 0, atol=1e-4)
    assert found.quality == pytest.approx(1, abs=1e-4)


@both
@pytest.mark.parametrize("shift", [(0.4, 0), (0, -0.4), (0.5, 0.5), (7.25, -20.9)])
def test_a_fraction_of_a_pixel_is_found_in_noise(rng, module, shift):
    image = rng.random((64, 64))
    assert_allclose(module.register(image, shifted(image, shift)).shift, shift, atol=0.02)


@both
@pytest.mark.parametrize("blur", [3, 6])
def test_the_border_of_smooth_crops_does_not_hold_the_shift(rng, module, blur):
    scene = texture(rng, (140, 140), blur)
    found = module.register(scene[10:118, 10:118], scene[5:113, 7:115])
    assert_allclose(found.shift, (5, 3), atol=0.02 * blur)


@settings(max_examples=40)
@given(seeds, st.sampled_from(["u1", "i2", ">u2", "f4", "f8"]), layouts)
def test_crops_of_a_photograph_agree_with_the_truth_and_the_reference(seed, dtype, layout):
    rng = np.random.default_rng(seed)
    shape = rng.integers(40, 200, 2)
    shift = rng.uniform(-0.3, 0.3, 2) * shape
    pair = [
        LAYOUTS[layout](crop.clip(0, 255).round().astype(dtype))
        for crop in crops(data.gravel(), shape, shift)
    ]
    found, expected = cf.register(*pair), cf.reference.register(*pair)
    assert_allclose(found.shift, shift, atol=0.02)
    assert_allclose(found.shift, expected.shift, atol=0.02)
    assert found.quality == pytest.approx(expected.quality, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "shift"), [((600, 777), (-211.3, 40.6)), ((20, 3000), (2.5, 1200.2))]
)
def test_large_images_and_strips_on_any_number_of_threads(rng, threads, shape, shift):
    pair = crops(texture(rng, np.multiply(shape, 2), 1), shape, shift)
    found = cf.register(*pair)
    assert_allclose(found.shift, shift, atol=0.02)
    threads(1)
    assert cf.register(*pair) == found


def test_detail_that_shrinking_loses_is_still_used(rng):
    fine = texture(rng, (300, 300), 3) - 128
    fine *= (-1) ** np.indices(fine.shape)[1]
    assert_allclose(cf.register(fine[20:220, 9:209], fine[:200, :200]).shift, (20, 9), atol=0.1)


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (1e20, 0), (0.1, 30000)])
def test_gain_and_offset_do_not_matter(gain, offset):
    first, second = crops(data.gravel().astype(float), (100, 90), (3.3, -8.8))
    found = cf.register(first, (gain * second + offset).astype("f4"))
    assert_allclose(found.shift, (3.3, -8.8), atol=0.01)


def test_quality_falls_with_noise_and_is_low_for_strangers(rng):
    first, second = crops(data.camera().astype(float), (128, 128), (4, 4))
    noise = rng.standard_normal(first.shape)
    qualities = [cf.register(first, second + level * noise).quality for level in (0, 10, 40)]
    assert qualities[0] > 0.99 > qualities[1] > qualities[2] > cf.register(first, noise).quality
    assert cf.register(first, noise).quality < 0.2
    assert cf.register(first, 0 * first + 7) == cf.Registration((0, 0), 0)


@pytest.mark.parametrize("side", [8, 500])
def test_bad_images_are_named(rng, side):
    image = rng.random((side, side))
    with pytest.raises(ValueError, match=f"moving is {side} x 5 but must be {side} x {side}"):
        cf.register(image, image[:, :5])
    with pytest.raises(ValueError, match="reference is empty"):
        cf.register(image[:0], image[:0])
    holed = image.copy()
    holed[-1, -1] = np.nan
    with pytest.raises(ValueError, match="moving holds NaN"):
        cf.register(image, holed)


@pytest.mark.parametrize("sigma", [1, 3])
def test_a_spot_whose_tails_die_away_in_float64(sigma):
    y, x = np.indices((128, 128))
    spots = (
        np.exp(-((y - a) ** 2 + (x - b) ** 2) / 2 / sigma**2) for a, b in [(60, 60), (63.3, 55.6)]
    )
    assert cf.register(*spots).shift == pytest.approx((3.3, -4.4), abs=0.02)
