import ctypes
import itertools
import mmap

import numpy as np
import pyfftw.interfaces.numpy_fft as fftw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds, working_type

MODES = ("valid", "same", "full")


def assert_close(actual, expected):
    """A transform's error is a few roundings of its largest values."""
    assert actual.shape == expected.shape
    scale = np.nanmax(np.abs(expected), initial=1)
    assert_allclose(actual, expected, rtol=0, atol=50 * np.finfo(actual.dtype).eps * scale)


@pytest.mark.parametrize("correlate", [cf.correlate, cf.reference.correlate])
@pytest.mark.parametrize("mode", MODES)
def test_small_shapes_equal_direct_sums_with_one_centre_rule(rng, correlate, mode):
    for result, kernel_shape in itertools.product(
        np.ndindex(5, 5), [(1, 1), (2, 3), (3, 2), (4, 4), (5, 1)]
    ):
        image = rng.standard_normal(np.add(result, kernel_shape))
        kernel = rng.standard_normal(kernel_shape)
        assert_close(
            correlate(image, kernel, mode), signal.correlate(image, kernel, mode, "direct")
        )


@given(
    seeds,
    dtypes,
    layouts,
    st.sampled_from(MODES),
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.tuples(st.integers(0, 300), st.integers(0, 300)),
)
def test_any_type_layout_and_shape_equals_the_reference(seed, dtype, layout, mode, window, extra):
    rng = np.random.default_rng(seed)
    image = random_image(rng, np.add(window, extra), dtype, layout)
    kernel = random_image(rng, window, "f4", layout)
    result = cf.correlate(image, kernel, mode)
    assert result.dtype == working_type(dtype)
    assert_close(result, cf.reference.correlate(image, kernel, mode))


@pytest.mark.parametrize(
    ("shape", "window"),
    [
        ((1031, 769), (17, 31)),
        ((700, 900), (300, 420)),
        ((1, 5000), (1, 301)),
        ((5000, 1), (301, 1)),
        ((600, 2100), (3, 3)),
        ((300, 3000), (20, 1400)),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_tiles_do_not_show_against_pyfftw(rng, shape, window, dtype):
    image, kernel = random_image(rng, shape, dtype), random_image(rng, window, dtype)
    spectrum = fftw.fft2(image.astype("f8")) * fftw.fft2(kernel.astype("f8"), shape).conj()
    expected = fftw.ifft2(spectrum).real[: shape[0] - window[0] + 1, : shape[1] - window[1] + 1]
    assert_close(cf.correlate(image, kernel), expected)


@pytest.mark.parametrize("mode", ["same", "full"])
def test_a_kernel_may_exceed_the_image_outside_valid_mode(rng, mode):
    image, kernel = rng.random((8, 9)), rng.random((40, 33))
    assert_close(cf.correlate(image, kernel, mode), signal.correlate(image, kernel, mode))


@pytest.mark.parametrize("side", [3, 24])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_many_kernels_and_channels(rng, side, axis):
    image = np.moveaxis(rng.standard_normal((150, 211, 5)), -1, axis)
    kernels = np.array(
        [np.moveaxis(rng.standard_normal((side, side, 5)), -1, axis) for _ in range(4)]
    )
    expected = cf.reference.correlate(image, kernels, "same", channel_axis=axis)
    assert_close(cf.correlate(image, kernels, "same", channel_axis=axis), expected)
    assert_close(cf.correlate(image, kernels[2], "same", channel_axis=axis), expected[2])


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_colour_becomes_luminance(rng, bands, dtype):
    image, kernels = random_image(rng, (40, 90, bands), dtype), rng.standard_normal((2, 5, 6))
    assert_close(cf.correlate(image, kernels), cf.reference.correlate(image, kernels))


def test_integers_do_not_wrap():
    image = np.full((8, 8), 256, np.uint16)
    assert_array_equal(cf.correlate(image, image[:4, :4]), np.full((5, 5), 1_048_576))


def test_an_offset_does_not_use_up_the_precision(rng):
    detail = rng.integers(0, 8, (200, 200)).astype("f4")
    kernel = np.where(np.indices((32, 32)).sum(axis=0) % 2, 1, -1)
    assert_allclose(
        cf.correlate(detail + 1e6, kernel), cf.reference.correlate(detail, kernel), atol=1e-3
    )


@pytest.mark.parametrize("side", [3, 24])
@pytest.mark.parametrize("marker", [np.nan, np.inf, np.finfo("f4").min])
@pytest.mark.parametrize("mode", MODES)
def test_no_data_reaches_only_its_own_windows(rng, side, marker, mode):
    image, kernel = rng.random((300, 310), "f4"), rng.random((side, side))
    holes = rng.random(image.shape) < 2e-4
    holes[:120, 200:] = True
    expected = cf.reference.correlate(np.where(holes, np.nan, image), kernel, mode)
    assert_close(cf.correlate(np.where(holes, np.float32(marker), image), kernel, mode), expected)


@pytest.mark.parametrize("function", [cf.correlate, cf.match_template])
def test_a_result_can_go_to_a_given_array(rng, function):
    image, kernel, out = rng.random((20, 30), "f4"), rng.random((5, 5)), np.empty((16, 26), "f4")
    assert function(image, kernel, out=out) is out
    assert_array_equal(out, function(image, kernel))
    for wrong in (out.astype("f8"), out[1:], np.asfortranarray(out), out.astype(">f4")):
        with pytest.raises(ValueError, match=r"float32 with shape \(16, 26\)"):
            function(image, kernel, out=wrong)
    with pytest.raises(ValueError, match="shares memory"):
        function(image, kernel, out=image.ravel()[: out.size].reshape(out.shape))


def test_masked_values_are_no_data():
    image = np.ma.masked_equal(np.arange(16).reshape(4, 4), 0)
    assert_array_equal(np.isnan(cf.correlate(image, np.ones((2, 2)))).nonzero(), [[0], [0]])


@given(seeds)
def test_full_correlation_is_the_adjoint_of_valid_convolution(seed):
    rng = np.random.default_rng(seed)
    kernel = rng.standard_normal(rng.integers(1, 30, 2))
    small = rng.standard_normal(rng.integers(1, 90, 2))
    large = rng.standard_normal(np.add(small.shape, kernel.shape) - 1)
    forward = np.vdot(cf.correlate(large, kernel), small)
    assert forward == pytest.approx(
        np.vdot(large, cf.correlate(small, kernel[::-1, ::-1], "full")), abs=1e-9
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((8, 8)), np.ones((16, 16))), "kernel is 16 x 16 but image is 8 x 8"),
        ((np.ones((0, 8)), np.ones((1, 1))), "image is empty"),
        ((np.ones((8, 8)), np.ones((0, 1))), "kernel is empty"),
        ((np.ones((8, 8)), np.ones((0, 2, 2))), "no kernels"),
        ((np.ones(8), np.ones((1, 1))), r"image has shape \(8,\)"),
        ((np.ones((8, 8)), np.ones(3)), r"kernel has shape \(3,\)"),
        ((np.ones((8, 8), complex), np.ones((1, 1))), "complex128"),
        ((np.ones((8, 8)), [[np.nan]]), "kernel holds NaN"),
        ((np.ones((8, 8)), np.ones((2, 2)), "wrap"), "mode is 'wrap'"),
        ((np.ones((8, 8, 3)), np.ones((2, 2, 3))), "channel_axis"),
        (("scene.png", np.ones((2, 2))), "read_image"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.correlate(*arguments)


@pytest.mark.parametrize("window", [(6, 7), (9, 16), (16, 9), (17, 17), (24, 13), (32, 33)])
@pytest.mark.parametrize(("count", "dtype"), [(1, "f4"), (3, "f4"), (2, "f8")])
def test_blocks_do_not_show_for_any_channels_and_kernels(rng, window, count, dtype):
    image = random_image(rng, (331, 709, 2), dtype)
    kernels = list(random_image(rng, (count, *window, 2), dtype))
    expected = cf.reference.correlate(image, kernels, "full", channel_axis=-1)
    assert_close(cf.correlate(image, kernels, "full", channel_axis=-1), expected)


def test_threads_that_share_one_transform_agree_with_one(rng, threads):
    image, kernel = random_image(rng, (500, 700), "f4"), random_image(rng, (330, 410), "f4")
    image = np.where(np.arange(500)[:, None] == 480, np.nan, image)
    results = []
    for count in (1, 2, 7):
        threads(count)
        results.append(cf.correlate(image, kernel))
    assert_close(results[0], cf.reference.correlate(image, kernel))
    assert_array_equal(results[1:], [results[0]] * 2)


@given(seeds, st.tuples(st.integers(1, 30), st.integers(1, 30)), st.integers(1, 60))
def test_runs_of_no_data_spoil_exactly_their_windows(seed, window, longest):
    rng = np.random.default_rng(seed)
    image = rng.random((90, 150, 2), "f4")
    for y, x, band in rng.integers(0, image.shape, (12, 3)):
        image[y, x : x + rng.integers(1, longest + 1), band] = np.nan
    spoilt = signal.correlate(np.isnan(image).any(axis=2) * 1, np.ones(window, int), "valid") > 0
    result = cf.correlate(image, np.ones((*window, 2)), channel_axis=-1)
    assert_array_equal(np.isnan(result), spoilt)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "f8"])
@pytest.mark.parametrize(("step", "bands"), [(1, 1), (2, 1), (3, 1), (4, 1), (3, 3), (4, 3)])
def test_interleaved_pixels_are_read_up_to_the_end_of_their_memory(rng, dtype, step, bands):
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), "u1")
    fence = ctypes.c_void_p(memory[mmap.PAGESIZE :].ctypes.data)
    assert ctypes.CDLL(None).mprotect(fence, mmap.PAGESIZE, 0) == 0
    values = memory[: mmap.PAGESIZE].view(dtype)
    values[:] = random_image(rng, values.shape, dtype)
    for columns in (1, 15, 16, 17, 33, 48):
        last = values[-(columns - 1) * step - bands :]
        image = as_strided(last, (1, columns, bands), np.array([0, step, 1]) * last.itemsize)
        assert_close(cf.correlate(image, [[1]]), cf.reference.correlate(image, [[1]]))
