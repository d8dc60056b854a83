"""The theory of autoregressive fields, and their simulation."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import corrfilt as cf
from corrfilt.fields import ARField
from field_values import BETAS, CORRELATIONS, ERRORS, ROOTS

Plain = cf.reference.fields.ARField


def fields(largest_root, most_roots, most_axes):
    axis = st.tuples(st.floats(-largest_root, largest_root), st.integers(1, most_roots))
    return st.lists(axis, min_size=1, max_size=most_axes).map(
        lambda axes: tuple(zip(*axes, strict=True))
    )


@pytest.mark.parametrize("kind", [ARField, Plain])
def test_known_values(kind):
    for rho, m, beta in BETAS:
        assert_allclose(kind(rho, m).beta, beta, rtol=1e-10)
    for rho, m, lags, values in CORRELATIONS:
        assert_allclose(kind(rho, m).correlation(lags), values, rtol=1e-10)
    for interval, m, *roots in ROOTS:
        found = [kind.from_intervals(interval, m, level=x).rho[0] for x in (1 / np.e, 0.5)]
        assert_allclose(found, roots, rtol=1e-10)
    for rho, m, snr, error in ERRORS:
        assert_allclose(kind(rho, m).wiener_error(snr), error, rtol=1e-10)


def test_the_papers_headline_values_corrected():
    assert_allclose(
        ARField.from_intervals([50] * 3, 3).wiener_error(0.01), 8.414288183279361e-3, 1e-10
    )
    assert_allclose(
        ARField.from_intervals([100] * 4, 2).wiener_error(0.01), 4.635572732010329e-4, 1e-10
    )


@given(fields(0.9999, 4, 8))
def test_errors_match_the_reference_and_fall_with_the_ratio(axes):
    ratios = np.geomspace(1e-6, 1e6, 5)
    errors = ARField(*axes).wiener_error(ratios)
    assert_allclose(errors, Plain(*axes).wiener_error(ratios), rtol=1e-10)
    assert np.all(np.diff(errors) < 0)
    assert np.all((errors > 0) & (errors <= 1 / (1 + ratios)))


@given(fields(0.8, 3, 2), st.floats(0.01, 100))
def test_the_error_is_a_mean_over_the_spectrum(axes, snr):
    field = ARField(*axes)
    power = field.spectrum([400] * field.ndim)
    assert_allclose(power.mean(), 1, rtol=1e-12)
    assert_allclose(field.wiener_error(snr), np.mean(power / (1 + snr * power)), rtol=1e-10)


def test_errors_at_extreme_ratios_and_in_many_dimensions():
    ratios = np.geomspace(1e-300, 1e300, 3001)
    gap = (1 + 0.999**2) / (1 - 0.999**2)
    expected = 1 / np.hypot(ratios, np.sqrt(1 + 2 * ratios * gap))
    assert_allclose(ARField(0.999).wiener_error(ratios), expected, rtol=1e-10)
    axes = np.linspace(0.5, 0.99, 64), 3
    assert_allclose(ARField(*axes).wiener_error(0.1), Plain(*axes).wiener_error(0.1), rtol=1e-10)
    assert ARField(0.5).wiener_error(np.ones((2, 0, 3))).shape == (2, 0, 3)


@given(fields(0.8, 4, 2))
def test_the_spectrum_is_the_transform_of_the_correlation(axes):
    field = ARField(*axes, variance=3, noise_variance=2)
    shape = (301, 256)[: field.ndim]
    assert_allclose(
        field.spectrum(shape, with_noise=True) - 2,
        Plain(*axes, variance=3).spectrum(shape),
        rtol=1e-12,
        atol=1e-15,
    )
    lags = np.array([[0, 0], [1, -2], [-7, 5]])[:, : field.ndim]
    covariance = np.fft.ifftn(field.spectrum(shape)).real[tuple(lags.T)]
    assert_allclose(covariance / 3, field.correlation(lags), atol=1e-12)


@given(st.floats(0.1, 1e5), st.integers(1, 16), st.floats(0.05, 0.95))
def test_intervals_come_back(interval, multiplicity, level):
    field = ARField.from_intervals(interval, multiplicity, level=level)
    assert_allclose(field.correlation(interval), level, rtol=1e-9)
    assert_allclose(field.intervals(level), [interval], rtol=1e-8)


@given(fields(0.9, 3, 3), st.floats(0.01, 100), st.data())
def test_weights_solve_the_wiener_hopf_equations(axes, snr, data):
    radius = [data.draw(st.integers(0, 2)) for _ in axes[0]]
    weights = ARField(*axes).wiener_weights(snr, radius)
    assert_allclose(weights, Plain(*axes).wiener_weights(snr, radius), atol=1e-10)


def test_a_wide_window_has_the_endless_filters_weights_and_error():
    field = ARField((0.6, 0.7), (2, 1), noise_variance=2)
    weights = field.wiener_weights(radius=60)
    assert_allclose(weights[60, 60] / field.snr, field.wiener_error(), rtol=1e-10)
    power = field.snr * field.spectrum((121, 121))
    assert_allclose(np.fft.ifftshift(weights), np.fft.ifft2(power / (1 + power)).real, atol=1e-9)


@given(fields(0.8, 3, 4), st.integers(0, 2**64 - 1), st.data())
def test_simulation_is_the_cholesky_factor_times_white_noise(axes, seed, data):
    shape = [data.draw(st.integers(1, 14)) for _ in axes[0]]
    native, plain = (kind(*axes, mean=5, variance=9) for kind in (ARField, Plain))
    assert_allclose(native.simulate(shape, seed), plain.simulate(shape, seed), atol=1e-8)


@pytest.mark.parametrize("shape", [(301, 1031), (3, 301, 257), (70001,)])
def test_simulation_does_not_depend_on_the_threads(shape, threads):
    field = ARField([0.7] * len(shape), 2)
    draws = []
    for count in (1, 2, 5):
        threads(count)
        draws.append(field.simulate(shape, 3))
    assert_array_equal(draws[0], draws[1])
    assert_array_equal(draws[0], draws[2])
    innovations = draws[0]
    for axis in range(len(shape)):
        for _ in range(2):
            rows = np.moveaxis(innovations, axis, 0)
            innovations = np.moveaxis(rows[1:] - 0.7 * rows[:-1], 0, axis)
    white = ARField([0] * len(shape)).simulate(shape, 3)
    assert_allclose(innovations / field.beta, white[(slice(2, None),) * len(shape)], atol=1e-9)


def test_white_values_are_normal_and_seeds_independent():
    first, second = (ARField(0).simulate(10**6, seed) for seed in (0, 1))
    assert stats.kstest(first, "norm").pvalue > 0.001
    for other in (second, np.roll(second, 2), np.roll(first, 1), np.roll(first, 2)):
        assert abs(np.mean(first * other)) < 4e-3
        assert abs(np.mean(first**2 * other**2) - 1) < 4 * 8**0.5 * 1e-3


@pytest.mark.parametrize(("rho", "m"), [(0.9999, 1), (0.9999, 4), (-0.99, 3), (0.99, 16)])
def test_simulation_is_stationary_from_the_first_sample(rho, m):
    lines, lags = 2000, np.array([0, 1, 5, 100, 2999])
    draws = ARField((rho, 0), (m, 1)).simulate((3000, lines))[lags]
    expected = ARField(rho, m).correlation(lags[:, None] - lags)
    assert_allclose(draws @ draws.T / lines, expected, atol=4 * (2 / lines) ** 0.5)
    # Close samples differ by far less than that, and only their differences show a wrong start.
    steps = np.mean((draws[1:] - np.sign(expected[0, 1:, None]) * draws[0]) ** 2, axis=1)
    assert_allclose(steps, 2 * (1 - abs(expected[0, 1:])), rtol=4 * (2 / lines) ** 0.5)


def test_a_field_pickles_prints_and_broadcasts():
    field = ARField(0.9, (1, 2), mean=3, noise_variance=0.5)
    assert (field.rho, field.ndim, field.snr) == ((0.9, 0.9), 2, 2)
    assert pickle.loads(pickle.dumps(field)) == field == eval(repr(field))
    assert field != ARField(0.9, (1, 2))


@pytest.mark.parametrize("design", ["mvsdf", "otsdf"])
@pytest.mark.parametrize("options", [{}, {"shape": (9, 12)}, {"zero_aliasing": True}])
def test_a_field_serves_as_a_noise_spectrum(design, options, rng):
    images = rng.random((3, 6, 7))
    native, plain = (
        getattr(m.filters, design)(
            images, noise_spectrum=m.fields.ARField((0.8, 0.5), noise_variance=0.1), **options
        )
        for m in (cf, cf.reference)
    )
    assert_allclose(native.kernel, plain.kernel, atol=1e-6)


def test_a_fitted_field_quiets_a_filter_on_its_clutter(rng):
    images, clutter = rng.random((3, 16, 16)), ARField((0.9, 0.6)).simulate((300, 300))
    filters = (
        cf.filters.mvsdf(images, noise_spectrum=cf.fields.fit(clutter)),
        cf.filters.sdf(images),
    )
    quiet, plain = (cf.correlate(clutter, f.kernel).var() for f in filters)
    assert quiet < plain / 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ARField(1), "rho is 1 but must lie between -1 and 1"),
        (lambda: ARField((0.5, -1.5)), "rho is -1.5"),
        (lambda: ARField(np.nan), "rho is nan"),
        (lambda: ARField("high"), "rho is 'high'"),
        (lambda: ARField([]), "0 axes"),
        (lambda: ARField([0.5] * 65), "65 axes"),
        (lambda: ARField(0.5, 0), "multiplicity is 0 but must be from 1 to 16"),
        (lambda: ARField(0.5, 1.5), "multiplicity is 1.5 but must be an integer"),
        (lambda: ARField((0.5, 0.5), (1, 2, 3)), "one for each axis"),
        (lambda: ARField(0.5, variance=-1), "variance is -1"),
        (lambda: ARField.from_intervals(0), "interval is 0"),
        (lambda: ARField.from_intervals(5, level=1), "level is 1"),
        (lambda: ARField(0.5).wiener_error(0), "snr is 0 but must be positive"),
        (lambda: ARField(0.5).wiener_error([1, -3]), "not decibels"),
        (lambda: ARField(0.5).wiener_error(), "snr must be given"),
        (lambda: ARField(0.5).wiener_weights(1, 10**6), "radius is 1000000"),
        (lambda: ARField(0.5).wiener_filter(np.ones((3, 3)), 1), "2 axes but the field has 1"),
        (lambda: ARField(0.5).simulate(0), "at least 1"),
        (lambda: ARField((0.5, 0.5)).simulate((10**12, 10**12)), "at most"),
        (lambda: ARField(0.5).simulate(3, -1), "seed is -1"),
        (lambda: ARField((0.5, 0.5)).correlation([1, 2, 3]), r"must be \(..., 2\)"),
        (lambda: ARField(-0.5).correlation(0.5), "must be whole"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
