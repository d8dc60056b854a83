"""Fitting fields to noisy data, and filtering it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import fft, signal
from skimage import data

import corrfilt as cf
from corrfilt.fields import ARField, denoise, denoise_with_report, fit
from processes import extra_megabytes

plain = cf.reference.fields


def noisy(clean, variance, seed=1):
    return clean + np.sqrt(variance) * np.random.default_rng(seed).standard_normal(clean.shape)


def error(estimate, clean):
    return np.nanmean((estimate - clean) ** 2)


@given(
    st.lists(
        st.tuples(st.floats(-0.95, 0.95), st.integers(1, 3), st.integers(1, 21)),
        min_size=1,
        max_size=4,
    ),
    st.floats(0.01, 100),
    st.sampled_from([np.float32, np.float64]),
)
def test_the_filter_matches_the_reference(axes, snr, dtype):
    rho, multiplicity, shape = zip(*axes, strict=True)
    samples = np.random.default_rng(0).random(shape).astype(dtype)
    native, expected = (
        m.ARField(rho, multiplicity, mean=0.4).wiener_filter(samples, snr)
        for m in (cf.fields, plain)
    )
    assert native.dtype == dtype
    assert_allclose(native, expected, atol=2e-6 if dtype == np.float32 else 1e-9)


@pytest.mark.parametrize("shape", [(40, 30), (195, 4), (70, 5, 3), (5, 70, 3)])
def test_gaps_are_filled_as_in_the_reference(shape, rng):
    samples, rho = rng.random(shape), [0.8] * len(shape)
    samples[rng.random(shape) < 0.2] = np.nan
    expected = plain.ARField(rho).wiener_filter(samples, 2)
    assert_allclose(ARField(rho).wiener_filter(samples, 2), expected, atol=1e-9)


@pytest.mark.parametrize("shape", [(523, 301), (9, 70, 131), (150_001,), (3, 70_001), (70_001, 3)])
def test_large_and_long_arrays_match_the_reference(shape, rng):
    samples, rho = rng.random(shape), [0.9] * len(shape)
    expected = plain.ARField(rho, 2).wiener_filter(samples, 2)
    assert_allclose(ARField(rho, 2).wiener_filter(samples, 2), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("rho", "multiplicity", "shape"),
    [
        ((0.9,), (3,), (2**20,)),
        ((0.8, 0.9), (2, 1), (900, 1000)),
        ((0.5, 0.7, 0.6), (3, 2, 2), (96, 100, 110)),
        ((0.5, 0.4, 0.6, 0.5), (2, 2, 1, 2), (32, 30, 34, 33)),
    ],
)
def test_simulated_fields_agree_with_theory(rho, multiplicity, shape):
    field = ARField(rho, multiplicity, mean=10, variance=4, noise_variance=2)
    clean = field.simulate(shape)
    # Of a mean of products, by Bartlett's formula.
    spread = np.sqrt(2 * np.mean((field.spectrum(shape) / 4) ** 2) / clean.size)
    centred = (clean - 10) / 2
    for lags in ([0] * len(shape), [1] * len(shape), [3] + [0] * (len(shape) - 1)):
        later = centred[tuple(slice(lag, None) for lag in lags)]
        earlier = centred[tuple(slice(n) for n in later.shape)]
        assert abs(np.mean(earlier * later) - field.correlation(lags)) < 4 * spread

    seen = noisy(clean, 2)
    inside = (slice(6, -6),) * len(shape)
    measured = error(field.wiener_filter(seen)[inside], clean[inside])
    assert_allclose(measured, 4 * field.wiener_error(), rtol=0.03)

    fitted = fit(seen)
    assert fitted.multiplicity == multiplicity
    assert_allclose(fitted.rho, rho, atol=0.02)
    assert_allclose(fitted.variance, 4, rtol=4 * spread + 0.02)
    assert_allclose(fitted.noise_variance, 2, rtol=0.02)
    assert_allclose(fitted.mean, seen.mean())

    result = denoise_with_report(seen)
    assert_allclose(error(result.data[inside], clean[inside]), measured, rtol=0.01)
    assert_allclose(result.error_variance, measured, rtol=0.04)
    assert error(denoise(seen, multiplicity=1), clean) > 1.03 * error(result.data, clean)


@pytest.mark.parametrize("noise_variance", [None, 0.3])
def test_the_fit_is_near_the_reference(noise_variance):
    seen = noisy(ARField((0.85, -0.6), (2, 1)).simulate((60, 50), 4), 0.3)
    native, expected = (m.fit(seen, noise_variance) for m in (cf.fields, plain))
    assert native.multiplicity == expected.multiplicity == (2, 1)
    assert_allclose(native.rho, expected.rho, atol=0.01)
    assert_allclose(native.variance, expected.variance, rtol=0.05)
    assert_allclose(native.noise_variance, expected.noise_variance, rtol=0.01)


@pytest.mark.parametrize("shape", [(9000,), (130, 300), (30, 40, 90)])
def test_local_variance_matches_the_reference_and_beats_the_stationary_filter(shape):
    envelope = ARField.from_intervals([15] * len(shape), 3).simulate(shape, 7) > 0.8
    clean = 4 * envelope * ARField([0.6] * len(shape)).simulate(shape)
    seen = noisy(clean, 1)
    first, adapted = (denoise(seen, 1, adaptive=adaptive) for adaptive in (False, True))
    expected = plain.adapt(seen - seen.mean(), first - seen.mean(), 1) + seen.mean()
    assert_allclose(adapted, expected, atol=2e-5)  # That pass is in float32.
    assert error(adapted, clean) < 0.85 * error(first, clean)


def test_a_photograph_gains_on_scipy_with_the_noise_unknown():
    clean = data.camera()[:300, 100:400].astype(float)
    seen = noisy(clean, 400)
    result = denoise_with_report(seen)
    assert_allclose(result.noise_variance, 400, rtol=0.1)
    best = min(error(signal.wiener(seen, size, 400), clean) for size in (3, 5, 7))
    assert error(result.data, clean) < 0.75 * best


def cube(bands, shape=(150, 170)):
    sources = [ARField((rho, rho)).simulate(shape, seed) for seed, rho in enumerate((0.9, 0.7))]
    return np.stack(sources, -1) @ np.random.default_rng(0).standard_normal((2, bands))


def test_bands_are_decorrelated_as_in_the_reference():
    seen = noisy(cube(3, (40, 50)), 0.5)
    native, expected = (
        m.denoise(seen, 0.5, -1, multiplicity=1, adaptive=False) for m in (cf.fields, plain)
    )
    assert error(native, expected) < 1e-3 * error(seen, expected)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_each_band_may_have_its_own_scale_and_noise(axis):
    scales, noise = np.logspace(-3, 4, 8), np.linspace(0.2, 1, 8)
    clean = cube(8)
    seen = np.moveaxis(scales * (100 + noisy(clean, noise)), -1, axis)
    apart = [denoise(band) for band in np.moveaxis(seen, axis, 0)]
    for given_noise in (None, noise * scales**2):
        result = denoise_with_report(seen, given_noise, axis)
        assert_allclose(result.noise_variance / scales**2, noise, rtol=0.1)
        errors = ((np.moveaxis(result.data, axis, -1) / scales - 100 - clean) ** 2).mean((0, 1))
        assert errors.mean() < 0.5 * error(np.stack(apart, -1) / scales - 100, clean)
        assert_allclose(errors.mean(), np.mean(result.error_variance / scales**2), rtol=0.15)


def test_a_grey_picture_in_three_bands_is_denoised_like_a_grey_one():
    grey = noisy(data.camera()[:200, :200].astype(float), 100)
    assert_allclose(
        denoise(np.dstack([grey] * 3), channel_axis=-1)[..., 1], denoise(grey), atol=0.1
    )


def test_borders_do_not_wrap_around():
    ramp = np.tile(np.linspace(0, 100, 200), (150, 1))
    errors = abs(denoise(noisy(ramp, 1)) - ramp)
    assert errors[:, [0, -1]].mean() < 0.5


def test_values_are_not_clipped(rng):
    samples = rng.uniform(100, 120, (45, 45))
    result = denoise(samples)
    assert result.shape == (45, 45)
    assert abs(result.mean() - 110) < 0.5


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1,), (1, 1), (45, 45), (5, 6, 7)])
def test_a_constant_comes_back_unchanged(shape, dtype):
    flat = np.full(shape, 107.3).astype(dtype)
    assert_array_equal(denoise(flat), flat)
    assert_array_equal(denoise(flat, 3.0), flat)
    assert (fit(flat).mean, fit(flat).variance) == (flat.flat[0], 0)


def test_constant_empty_and_noiseless_bands_are_left_alone():
    seen = noisy(cube(5), 1)
    seen[..., 0], seen[..., 2] = 255, np.nan
    result = denoise(seen, [1, 1, 1, 0, 1], -1)
    assert_array_equal(result[..., [0, 2, 3]], seen[..., [0, 2, 3]])
    assert_allclose(result[..., [1, 4]], denoise(seen[..., [1, 4]], 1, -1), atol=1e-12)


@pytest.mark.parametrize("kind", ["corner", "scattered", "lines"])
def test_no_data_stays_and_does_not_harm_the_rest(kind, rng):
    field = ARField((0.9, 0.85), 2, mean=50, noise_variance=0.5)
    clean = field.simulate((300, 320))
    seen = noisy(clean, 0.5)
    rows, columns = np.indices(clean.shape)
    gaps = {
        "corner": rows + columns < 280,
        "scattered": rng.random(clean.shape) < 0.2,
        "lines": rows % 16 < 2,
    }[kind]
    holed = np.where(gaps, np.nan, seen)
    result = denoise(holed)
    assert_array_equal(np.isnan(result), gaps)
    assert error(result, clean) < 1.35 * error(denoise(seen)[~gaps], clean[~gaps])
    assert error(field.wiener_filter(holed), clean) < 1.35 * field.wiener_error()
    assert_allclose(fit(holed).noise_variance, 0.5, rtol=0.1)

    for marker in (-9999, np.inf, -3.4e38):
        marked = denoise(np.where(gaps, marker, seen), no_data=-9999)
        assert_array_equal(marked, np.where(gaps, marker, result))
    masked = denoise(np.ma.MaskedArray(seen, gaps))
    assert_array_equal(masked.mask, gaps)
    assert_array_equal(masked.data, np.where(gaps, seen, result))


@given(
    st.lists(st.integers(1, 9), min_size=1, max_size=5),
    st.sampled_from(["u1", ">u2", "i4", "f2", "f4", ">f8"]),
    st.booleans(),
    st.sampled_from([None, 0, 1e-20, 4, 1e30]),
    st.floats(0, 1),
)
def test_any_small_array_gives_a_result_near_its_range(shape, dtype, by_channel, noise, gap_share):
    rng = np.random.default_rng(0)
    samples = np.cumsum(rng.integers(1, 20, shape), 0).astype(dtype)[..., ::-1]
    gaps = rng.random(shape) < gap_share**3
    samples[gaps] = 0
    samples.flags.writeable = False
    result = denoise(samples, noise, 0 if by_channel and len(shape) > 1 else None, no_data=0)
    assert result.dtype == (np.float64 if dtype in ("i4", ">f8") else np.float32)
    assert_array_equal(result[gaps], 0)
    assert np.all(abs(result - 90) <= 180)


@pytest.mark.parametrize(("gain", "offset"), [(1e-25, 0), (1e25, 0), (1, 30000), (-1, 0)])
def test_gain_and_offset_carry_through(gain, offset):
    seen = noisy(data.camera()[:128, 200:350].astype(float), 100).round().astype(np.float32)
    result = denoise(seen * np.float32(gain) + offset)
    assert_allclose((result - offset) / gain, denoise(seen), atol=0.05)


def test_results_do_not_depend_on_the_threads(threads):
    seen = noisy(np.tile(data.astronaut(), (1, 2, 1)).astype(float), 300).astype(np.float32)
    seen[100:200, 50:90] = np.nan
    results = []
    for count in (1, 3):
        threads(count)
        results.append(denoise(seen, channel_axis=-1))
    assert_array_equal(*results)


@pytest.mark.parametrize(
    ("intervals", "multiplicity", "snr", "shape"),
    [
        (40, 3, 3000, 50_000),
        ((420, 1.2), (2, 1), 0.25, (256, 300)),
        ((35, 60, 12), 2, 90, (40, 44, 50)),
        ((30, 12, 2), (4, 3, 3), 2400, (40, 44, 50)),
    ],
)
def test_faint_noise_and_long_intervals_do_not_mislead(intervals, multiplicity, snr, shape):
    field = ARField.from_intervals(intervals, multiplicity)
    clean = field.simulate(shape)
    seen = noisy(clean, 1 / snr)
    assert error(denoise(seen), clean) < 1.2 * error(field.wiener_filter(seen, snr), clean)


@pytest.mark.parametrize("shape", [(3001, 4001), (6_000_001,), (3_000_000, 2), (220, 233, 240)])
def test_memory_stays_within_four_times_the_data(shape):
    setup = f"x = rng.standard_normal({shape}, 'f4'); x[:900:9] = np.nan"
    setup += "; x[: len(x) // 800] *= 30; x[len(x) // 2 :] += 99"
    assert extra_megabytes(setup, "cf.fields.denoise(x, 4)") < 4 * 4 * np.prod(shape) / 2**20


@pytest.mark.parametrize("shape", [(1500, 1600), (3_000_000,), (20, 30, 30, 40)])
@pytest.mark.parametrize("given", [None, 4])
def test_a_small_object_in_a_large_empty_scene_survives(shape, given):
    clean, part = np.zeros(shape, np.float32), (slice(11, 19),) * len(shape)
    clean[part] = 50 + 30 * np.indices(clean[part].shape).sum(0) % 90
    result = denoise(noisy(clean, 4).astype(np.float32), given)
    assert error(result[part], clean[part]) < (8 if len(shape) < 4 else 40)
    assert error(result, clean) < (0.1 if len(shape) < 4 else 3)


@pytest.mark.parametrize("flaw", ["hot pixel", "marker", "stars", "border"])
def test_flaws_are_not_taken_for_noise(flaw, rng):
    clean = data.camera()[:300, 100:400] * 4.0 + 8000
    rows, columns = np.indices(clean.shape)
    where, value = {
        "hot pixel": ((rows == 9) & (columns == 9), 65535),
        "marker": ((rows == 9) & (columns == 9), -9e6),
        "stars": (rng.random(clean.shape) < 5e-4, 12000),
        "border": (rows + 3 * columns < 300, 0),
    }[flaw]
    result = denoise_with_report(np.where(where, value, noisy(clean, 400)))
    assert 200 < result.noise_variance[0] < 600
    assert abs(result.data[where] - value).max() < 60
    assert error(result.data[~where], clean[~where]) < 0.8 * 400


@pytest.mark.parametrize("wave", [0.3, 1, np.pi / 2, 1.58, 3])
def test_a_tone_is_not_taken_for_noise(wave):
    tone = np.sin(wave * np.arange(5000))
    assert error(denoise(noisy(tone, 1e-3)), tone) < 1.1e-3


def test_a_mask_band_or_few_pixels_do_not_hide_the_noise():
    clean = cube(6)
    step = 255.0 * (np.indices(clean.shape[:2])[1] > 30)
    result = denoise_with_report(np.dstack([noisy(clean, 1), step]), channel_axis=-1)
    assert_allclose(result.noise_variance, [1] * 6 + [0], atol=0.1)
    assert_allclose(result.data[..., 6], step, atol=1e-3)
    result = denoise_with_report(noisy(cube(100, (20, 20)), 1), channel_axis=-1)
    assert abs(result.noise_variance.mean() - 1) < 0.2


@pytest.mark.parametrize("shape", [(900, 5), (3, 200, 4, 6)])
def test_short_rows_give_what_long_ones_do(shape):
    longest, last = np.argmax(shape), len(shape) - 1
    roots = 1 + (np.arange(len(shape)) == longest)
    seen = np.stack([noisy(ARField(0.8, roots).simulate(shape, i), 0.3, i) for i in (0, 1)])
    short = denoise_with_report(seen, None, 0, multiplicity=roots)
    long = denoise_with_report(
        seen.swapaxes(1 + longest, -1), None, 0, multiplicity=np.roll(roots, last - longest)
    )
    assert_allclose(short.data, long.data.swapaxes(1 + longest, -1), atol=1e-12)
    assert short.fields[0].multiplicity == tuple(roots)
    assert short.fields[0].rho[longest] == long.fields[0].rho[-1]

    # Gaps are filled in the caller's order of axes, so with them only their places must agree.
    seen[0].flat[::17] = np.nan
    assert (np.isnan(denoise(seen, None, 0, multiplicity=roots)) == np.isnan(seen)).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e34])
@pytest.mark.parametrize("shape", [(100, 90), (300_000,)])
def test_the_filter_notices_one_odd_sample_anywhere(value, shape, rng):
    samples = 1e-6 * rng.random(shape, np.float32)
    samples.flat[samples.size * 7 // 9] = value
    field = ARField([0.5] * len(shape))
    result, expected = (field.wiener_filter(x, 1) for x in (samples, samples.astype(float)))
    assert_array_equal(np.isfinite(result), np.isfinite(samples))
    assert_allclose(result, expected, atol=1e-5 * abs(expected[np.isfinite(expected)]).max())


def test_the_filter_is_the_best_of_those_that_scale_cosine_coefficients():
    field = ARField((0, 0.98), (1, 2))
    clean = field.simulate((4000, 12))
    seen = noisy(clean, 1)
    coefficients = fft.dct(seen, norm="ortho")
    gains = np.mean(coefficients * fft.dct(clean, norm="ortho"), 0) / np.mean(coefficients**2, 0)
    best = error(fft.idct(gains * coefficients, norm="ortho"), clean)
    assert error(field.wiener_filter(seen, 1), clean) < 1.01 * best


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: denoise(np.ones((0, 4))), "data is 0 x 4"),
        (lambda: denoise(3.0), "0 axes"),
        (lambda: denoise(np.ones(4, complex)), "real numbers"),
        (lambda: denoise("noisy.png"), "read_image"),
        (lambda: denoise(np.ones(4), -1), "noise_variance is -1"),
        (lambda: denoise(np.ones((4, 3)), [1, 2], -1), "each of the 3 channels"),
        (lambda: denoise(np.ones((4, 3)), []), "empty"),
        (lambda: denoise(np.ones((4, 3)), channel_axis=2), "channel_axis is 2"),
        (lambda: denoise(np.ones(4), channel_axis=0), "needs another"),
        (lambda: denoise(np.ones((5000, 2)), channel_axis=0), "5000 channels"),
        (lambda: denoise(np.ones(4), multiplicity=0), "multiplicity is 0"),
        (lambda: fit(np.ones((4, 4)), multiplicity=(1, 2, 3)), "each of the 2 axes"),
        (lambda: fit(np.full(9, np.nan)), "nothing but no-data"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
