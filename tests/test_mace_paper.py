"""The claims of Mahalanobis, Kumar and Casasent (1987) beyond those in test_filters.py."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

import corrfilt as cf
from helpers import paste
from jobs import radar_chips

both = pytest.mark.parametrize(
    "filters", [cf.filters, cf.reference.filters], ids=["native", "reference"]
)
LABELS = ["tank"] * 6 + ["carrier"] * 6


@pytest.fixture
def vehicles(rng):
    """As in the paper: six aspects of each of two objects, 32 x 32."""
    return radar_chips(rng, classes=2, views=6)[0].astype(float)


@both
def test_linear_prefiltering_leaves_the_energies_unchanged(rng, filters, vehicles):
    transfer = np.fft.fft2(rng.standard_normal((3, 3)), (32, 32))
    filtered = np.fft.ifft2(np.fft.fft2(vehicles) * transfer).real
    assert_allclose(
        filters.mace(filtered).energies(filtered),
        filters.mace(vehicles).energies(vehicles),
        rtol=1e-8,
    )


@both
def test_mace_is_a_whitening_prefilter_and_a_projection_sdf(filters, vehicles):
    arguments = vehicles, np.linspace(0, 1, 12), (64, 63)
    stages, whole = filters.split_mace(*arguments), filters.mace(*arguments)
    assert_allclose((abs(np.fft.fft2(stages.whitened)) ** 2).mean(axis=0), 1, rtol=1e-9)
    assert_allclose(stages.prefilter * stages.projection.spectrum, whole.spectrum, atol=1e-12)
    shortest = np.linalg.pinv(stages.whitened.reshape(12, -1)) @ arguments[1]
    assert_allclose(stages.projection.kernel.ravel(), shortest, atol=1e-12)


@both
def test_a_heavier_image_gets_less_energy(filters, vehicles):
    plain = filters.mace(vehicles).energies(vehicles)
    weighted = filters.mace(vehicles, weights=[5] + [1] * 11).energies(vehicles)
    assert weighted[0] < plain[0]
    assert weighted.mean() > plain.mean()


@both
@pytest.mark.parametrize("axis", [None, -1])
def test_mvsdf_has_the_least_variance_under_a_full_covariance(rng, filters, axis):
    images = rng.random((3, 6, 5) if axis is None else (3, 3, 5, 2))
    root = rng.standard_normal((30, 40))
    kernel = filters.mvsdf(images, covariance=root @ root.T, channel_axis=axis).kernel.ravel()
    assert_allclose(images.reshape(3, -1) @ kernel, 1, atol=1e-9)
    # At the least, the variance has no slope in any direction that keeps the peaks.
    assert_allclose(kernel @ root @ root.T @ linalg.null_space(images.reshape(3, -1)), 0, atol=1e-9)


@both
def test_a_noise_spectrum_is_a_circulant_covariance(rng, filters):
    images, spectrum = rng.random((3, 6, 5)), abs(np.fft.fft2(rng.random((6, 5)))) ** 2
    lags = np.fft.ifft2(spectrum).real
    covariance = [np.roll(lags, place, (0, 1)).ravel() for place in np.ndindex(6, 5)]
    assert_allclose(
        filters.mvsdf(images, noise_spectrum=spectrum).kernel,
        filters.mvsdf(images, covariance=covariance).kernel,
        atol=1e-9,
    )


def test_scatter_falls_while_the_mean_energy_rises_a_little(vehicles):
    arguments = vehicles, {"tank": 1, "carrier": 0.296}, (64, 64)
    result = cf.filters.reduce_scatter(*arguments, labels=LABELS)
    assert (np.diff(result.scatter) < 0).all()
    assert result.scatter[-1] < 0.7 * result.scatter[0]
    assert 1 < result.mean_energy[-1] / result.mean_energy[0] < 1.1
    assert_allclose(result.weights[1], (result.energies[0] / result.energies[0].max()) ** 3)
    assert_allclose(result.filter.energies(vehicles), result.energies[-1])
    expected = cf.reference.filters.reduce_scatter(*arguments, labels=LABELS)
    for name in ("weights", "energies", "mean_energy", "scatter"):
        assert_allclose(getattr(result, name), getattr(expected, name), rtol=1e-8)
    assert len(cf.filters.reduce_scatter(vehicles, max_rounds=0).scatter) == 1


def test_the_tables_show_sharp_peaks_for_the_true_class(vehicles):
    designed = cf.filters.mace(vehicles, {"tank": 1, "carrier": 0.296}, (64, 64), labels=LABELS)
    table = designed.statistics(vehicles)
    assert_allclose(table.centre_intensity, [1] * 6 + [0.296**2] * 6, atol=1e-9)
    assert_array_equal(table.peak_position[:6], 32)
    assert table.n[:6].min() > table.n[6:].max()
    assert table.psr[:6].min() > table.psr[6:].max()
    expected = cf.reference.filters.Filter(designed.kernel).statistics(vehicles)
    for name, column in vars(table).items():
        assert_allclose(column, getattr(expected, name), rtol=1e-9)


@both
def test_four_objects_have_intensities_of_1_and_a_half_with_64_grey_levels_too(filters, vehicles):
    designed = filters.mace(vehicles, {"tank": 1, "carrier": 0.707}, (64, 64), labels=LABELS)
    scene, corners = np.zeros((200, 200)), np.array([(30, 30), (30, 130), (130, 30), (130, 130)])
    for index, (y, x) in zip((0, 3, 6, 9), corners, strict=True):
        paste(scene, vehicles[index], x, y)
    coarse = designed.quantized(64)
    assert 32 < len(np.unique(coarse.kernel)) <= 64
    for design, tolerance in ((designed, 1e-9), (coarse, 0.05)):
        peaks = cf.find_peaks(design.correlate(scene) ** 2, max_peaks=4)
        assert sorted(peaks.positions.tolist()) == (corners + 16).tolist()
        assert_allclose(peaks.values, [1, 1, 0.707**2, 0.707**2], atol=tolerance)


@pytest.mark.parametrize("levels", [2, 3, 64])
def test_quantizing_equals_the_reference(rng, levels):
    kernel = rng.standard_normal((9, 8))
    native, expected = (m.filters.Filter(kernel).quantized(levels) for m in (cf, cf.reference))
    assert_allclose(native.kernel, expected.kernel, atol=1e-14)
    assert len(np.unique(native.kernel)) <= levels
