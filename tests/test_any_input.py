"""What holds for every public function, whatever it is given."""

import inspect
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import corrfilt as cf
from helpers import dtypes, layouts, random_image, seeds
from public_calls import CALLS, IMAGE, SEARCH_IN_MASK, SIDE, outcome

NOT_FINITE = np.nan, np.inf, -np.inf
every_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)


@pytest.fixture(autouse=True)
def _one_thread(threads):
    threads(1)


def test_no_function_is_left_out():
    functions = {
        prefix + name
        for prefix in ("", "fields.", "filters.", "linalg.", "pulse.")
        for module in [getattr(cf, prefix[:-1]) if prefix else cf]
        for name in module.__all__
        if inspect.isfunction(getattr(module, name))
    }
    of_files = {"load", "open_image", "read_boxes", "read_frames", "read_image"}
    of_runtime = {"get_num_threads", "instruction_set", "set_num_threads"}
    assert functions - {call.name for call in CALLS} == of_files | of_runtime


@every_call
@settings(max_examples=6)
@given(seeds, dtypes, layouts)
def test_strides_and_byte_order_change_nothing(call, seed, dtype, layout):
    image = random_image(np.random.default_rng(seed), (SIDE, SIDE), dtype, layout)
    plain = np.array(image, image.dtype.newbyteorder("="), order="C")
    found, expected = outcome(call, image), outcome(call, plain)
    assert np.array_equal(image, plain)
    if isinstance(expected, Exception):
        assert str(found) == str(expected).replace(str(plain.dtype), str(image.dtype))
    else:
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@every_call
def test_empty_and_tiny_images_give_numbers_or_a_refusal(call, rng):
    shapes = [(0, 0), (0, 5), (5, 0), (1, 1), (1, SIDE), (SIDE, 1), (2, 2), (3, 3), (1, 1, 1)]
    for shape in [*shapes, (SIDE, SIDE, 0), (SIDE, SIDE, 3), (2, 2, 2, 2)]:
        for dtype in ("u1", "f8"):
            check_sound(call, random_image(rng, shape, dtype))


@every_call
def test_flat_images_give_numbers_or_a_refusal(call):
    for value in (0, 7):
        check_sound(call, np.full((SIDE, SIDE), value, "u1"))


@every_call
@settings(max_examples=6)
@given(seeds, st.sampled_from(["f2", "f4", "f8"]), st.sampled_from([0.01, 0.5, 1]))
def test_infinity_is_refused_or_is_no_data_like_nan(call, seed, dtype, share):
    holes = np.random.default_rng(seed).random(IMAGE.shape) < share
    holes[5, 1] = True
    found = [outcome(call, np.where(holes, x, IMAGE).astype(dtype)) for x in NOT_FINITE]
    for result in found:
        check_refusal(result)
    # To find_peaks and in a search's mask, infinity is a value like any other.
    is_value = call.name == "find_peaks" or call == SEARCH_IN_MASK
    if not is_value and not any(isinstance(result, Exception) for result in found):
        for result in found[1:]:
            assert_allclose(*(np.where(np.isfinite(x), x, np.nan) for x in (result, found[0])))


@every_call
def test_what_is_no_array_of_real_numbers_is_refused(call):
    if len(call.arguments(IMAGE)) == 0 or call.name in ("ARField.simulate", "ARField.spectrum"):
        return
    for image in (IMAGE + 1j, np.full(IMAGE.shape, "x").astype(object)):
        result = outcome(call, image)
        assert isinstance(result, ValueError)
        check_refusal(result)


@every_call
def test_a_wrong_option_is_named(call):
    for name, annotation in call.parameters().items():
        is_number = re.fullmatch(r"(<class ')?(int|float)('>| \| None)?", annotation)
        if is_number or "Literal" in annotation:
            for value in ("3", [[1, 2]], 1j, *([] if "None" in annotation else [None])):
                result = outcome(call, IMAGE, **{name: value})
                assert isinstance(result, ValueError), (name, value)
                assert name in str(result)
        if is_number:
            for value in (*NOT_FINITE, -1, 0, 1.5, 2**31, 2**70, -(2**70), 1e-300, 1e300):
                if name != "max_rounds":
                    check_refusal(outcome(call, IMAGE, **{name: value}))


def check_refusal(result):
    """A refusal is ours, not one that NumPy raised on the way."""
    if isinstance(result, Exception):
        assert not re.search(r"broadcast|reshape|zero-size|convert|std::|vector::", str(result))


def check_sound(call, image):
    result = outcome(call, image)
    check_refusal(result)
    if not isinstance(result, Exception):
        assert not np.isnan(result).any(), image.shape
